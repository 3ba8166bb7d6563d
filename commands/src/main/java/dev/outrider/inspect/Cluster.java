package dev.outrider.inspect;

import dev.outrider.format.PartitionId;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.setup.SettingsException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Asks a Kafka cluster which of the bucket's topics it no longer has, and which offsets of the
 * others it takes to be there.
 *
 * <p>It asks for each by name, and compares the ids itself. Only then does Kafka tell a topic that
 * is absent from one that the caller may not see: a list of topics leaves both out.
 */
public final class Cluster {
  /** Kafka's own default is a minute, which is long to wait for a mistyped address. */
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private static final int NAMES_SHOWN = 10;

  /**
   * What the cluster says.
   *
   * @param deleted why each {@link Topics#folder} counts as deleted
   * @param tiered the offsets that it takes to be in the bucket
   * @param complete whether it answered for every topic
   */
  public record Answer(
      Map<String, String> deleted,
      Map<PartitionId, OffsetRange> tiered,
      boolean complete,
      List<String> notices) {
    public static final Answer NOT_ASKED = new Answer(Map.of(), Map.of(), false, List.of());
  }

  private final String servers;
  private final Map<String, Object> settings;

  /** {@code clientSettings} are those of Kafka's admin client. */
  public Cluster(String servers, Map<String, String> clientSettings) {
    this.servers = servers;
    settings = new HashMap<>(clientSettings);
    settings.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, servers);
    List<String> timeouts =
        List.of(
            AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG,
            AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG);
    // Kafka refuses some pairs of the two, so neither is set beside one of the caller's.
    if (timeouts.stream().noneMatch(settings::containsKey)) {
      timeouts.forEach(name -> settings.put(name, Long.toString(TIMEOUT.toMillis())));
    }
  }

  /**
   * Asks about partitions that were listed before this call, so that none can be newer than the
   * answer.
   *
   * @param topic as for {@link Topics#find}
   * @throws SettingsException if Kafka's client cannot work with the settings
   * @throws ReadException if the cluster does not answer, or refuses the caller
   */
  public Answer about(List<PartitionId> partitions, @Nullable String topic)
      throws InterruptedIOException {
    return using(admin -> ask(admin, partitions, topic));
  }

  /** Returns where partitions begin now. One that does not answer is left out. */
  public Map<PartitionId, Long> earliest(Collection<PartitionId> partitions)
      throws InterruptedIOException {
    return using(admin -> new TieredOffsets(admin).ask(partitions, OffsetSpec.earliest()));
  }

  public interface Question<T> {
    T ask(Admin admin) throws ExecutionException, InterruptedException;
  }

  /** Asks with an admin client, and fails as {@link #about} does. */
  public <T> T using(Question<T> question) throws InterruptedIOException {
    Admin admin = connect();
    try {
      return question.ask(admin);
    } catch (ExecutionException e) {
      throw new ReadException("the cluster at " + servers + " " + explain(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the cluster");
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private Admin connect() {
    try {
      AdminClientConfig config = new AdminClientConfig(settings);
      if (config.getString(AdminClientConfig.SECURITY_PROTOCOL_CONFIG).matches("(?i).*PLAINTEXT")) {
        PlainListener.check(config.getList(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG));
      }
      return Admin.create(settings);
    } catch (KafkaException e) {
      String cause = causes(e);
      throw new SettingsException(
          "Kafka's client cannot use --bootstrap-server and --command-config: "
              // Its complaint about this setting quotes a word of it, which may be the password.
              + (cause.contains("in JAAS config") ? "sasl.jaas.config is malformed" : cause));
    }
  }

  private Answer ask(Admin admin, List<PartitionId> partitions, @Nullable String only)
      throws ExecutionException, InterruptedException {
    String clusterId = admin.describeCluster().clusterId().get();
    Map<String, List<PartitionId>> byName =
        partitions.stream().collect(Collectors.groupingBy(PartitionId::topic));
    Map<String, String> deleted = new TreeMap<>();
    Set<String> unanswered = new TreeSet<>();
    List<PartitionId> live = new ArrayList<>();
    // A topic may be gone from the bucket altogether.
    Set<String> names = new HashSet<>(byName.keySet());
    if (only == null) {
      names.addAll(admin.listTopics().names().get());
    }
    for (Map.Entry<String, KafkaFuture<TopicDescription>> topic :
        admin.describeTopics(names).topicNameValues().entrySet()) {
      List<PartitionId> named = byName.getOrDefault(topic.getKey(), List.of());
      try {
        Uuid id = topic.getValue().get().topicId();
        if (id == null || id.equals(Uuid.ZERO_UUID)) {
          throw new ReadException("the cluster at " + servers + " does not tell its topics' ids");
        }
        topic.getValue().get().partitions().stream()
            .map(partition -> new PartitionId(topic.getKey(), id.toString(), partition.partition()))
            .filter(partitionId -> Topics.isMeant(only, partitionId))
            .forEach(live::add);
        String why = "the cluster's topic of this name has the id " + id;
        named.stream()
            .filter(partitionId -> !partitionId.topicId().equals(id.toString()))
            .forEach(partitionId -> deleted.put(Topics.folder(partitionId), why));
      } catch (ExecutionException e) {
        if (e.getCause() instanceof UnknownTopicOrPartitionException
            || e.getCause() instanceof InvalidTopicException) {
          named.forEach(
              partitionId ->
                  deleted.put(Topics.folder(partitionId), "the cluster has no topic of this name"));
        } else if (e.getCause() instanceof TopicAuthorizationException) {
          unanswered.add(topic.getKey());
        } else {
          throw e;
        }
      }
    }
    List<String> notices = new ArrayList<>();
    if (!unanswered.isEmpty()) {
      notices.add(
          "the cluster does not say whether it has these topics, because this principal lacks the right to describe them: "
              + shortList(unanswered));
    }
    if (!deleted.isEmpty()
        && partitions.stream()
            .allMatch(
                partitionId ->
                    deleted.containsKey(Topics.folder(partitionId))
                        || unanswered.contains(partitionId.topic()))) {
      notices.add(
          "none of the topics checked was found in the cluster %s at %s; make sure that it is the one that writes to this bucket and prefix"
              .formatted(clusterId, servers));
    }
    TieredOffsets offsets = new TieredOffsets(admin);
    Map<PartitionId, OffsetRange> tiered = offsets.of(live, Set.copyOf(partitions));
    if (!offsets.unanswered.isEmpty()) {
      notices.add(
          "the cluster has not told the offsets of these partitions, so they were not compared: "
              + shortList(offsets.unanswered));
    }
    return new Answer(
        deleted, tiered, unanswered.isEmpty() && offsets.unanswered.isEmpty(), notices);
  }

  private static String shortList(Set<String> names) {
    return names.stream().limit(NAMES_SHOWN).collect(Collectors.joining(", "))
        + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
  }

  private static String explain(ExecutionException failure) {
    if (failure.getCause() instanceof TimeoutException) {
      return "has not answered in time; check --bootstrap-server, and that --command-config has the listener's security.protocol";
    }
    return failure.getCause() instanceof AuthenticationException
        ? "and this client do not accept each other: "
            + causes(failure)
            + "; check --command-config"
        : "cannot be asked for its topics: " + causes(failure);
  }

  /** Kafka's outermost message only says that something failed. */
  private static String causes(Exception failure) {
    List<String> messages = new ArrayList<>();
    for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
      String message = cause.getMessage();
      if (message != null && messages.stream().noneMatch(earlier -> earlier.contains(message))) {
        messages.add(message);
      }
    }
    return messages.isEmpty() ? String.valueOf(failure.getMessage()) : String.join(": ", messages);
  }
}
