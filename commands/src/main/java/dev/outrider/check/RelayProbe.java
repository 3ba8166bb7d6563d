package dev.outrider.check;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.config.KafkaAddresses;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.inspect.Cluster;
import dev.outrider.inspect.PlainListener;
import dev.outrider.inspect.ReadException;
import dev.outrider.probe.Step;
import dev.outrider.setup.SettingsException;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Goes a client's whole way: through the Kafka port to its broker, and back from the bucket. */
public final class RelayProbe {
  private static final String RELAY = KafkaPortProbe.STEP;
  private static final String ACLS = "acls";
  private static final String REPLAY = "replay";
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  private final Settings settings;
  private final KafkaAddresses addresses;
  private final String broker;
  private final String clientId = "outrider-check-" + UUID.randomUUID();
  private final Map<String, String> client = new HashMap<>();

  /** {@code clientSettings} are those of Kafka's clients. */
  public RelayProbe(
      Settings settings, KafkaAddresses addresses, Map<String, String> clientSettings) {
    this.settings = settings;
    this.addresses = addresses;
    this.broker = KafkaAddresses.text(requireNonNull(addresses.broker()));
    Path certificates = settings.find(SidecarSettings.TLS_CERTIFICATE_FILE);
    if (certificates != null && clientSettings.isEmpty()) {
      client.put("security.protocol", "SSL");
      client.put("ssl.truststore.type", "PEM");
      client.put("ssl.truststore.location", certificates.toString());
    }
    client.putAll(clientSettings);
  }

  public List<Step> run() throws InterruptedIOException {
    String own =
        KafkaAddresses.reachableAt(addresses.own().getAddress(), addresses.own().getPort());
    if (!KafkaPortProbe.listens(broker)) {
      return noRelay("no broker listens at " + broker, "Start the broker with that listener");
    }
    try {
      PlainListener.check(List.of(broker));
    } catch (ReadException e) {
      return noRelay(
          broker + " is not a listener of Kafka without TLS",
          "Relay a PLAINTEXT or SASL_PLAINTEXT listener on loopback");
    }
    if (!KafkaPortProbe.listens(own)) {
      return noRelay(
          "nothing listens at " + own + ", to which the broker sends its clients",
          "Start the sidecar");
    }
    // The certificate names the address that clients are given.
    InetSocketAddress advertised = addresses.advertised();
    String servers = advertised == null ? own : KafkaAddresses.text(advertised);
    client.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, servers);
    try {
      return new Cluster(servers, client).using(this::ask);
    } catch (ReadException | SettingsException e) {
      return noRelay(e.getMessage(), "Give --command-config a client's settings for that listener");
    }
  }

  private static List<Step> noRelay(@Nullable String detail, String remedy) {
    return List.of(
        Step.failed(RELAY, detail, remedy),
        Step.skipped(ACLS, "it needs the relay"),
        Step.skipped(REPLAY, "it needs the relay"));
  }

  private List<Step> ask(Admin admin) throws ExecutionException, InterruptedException {
    Collection<Node> nodes = admin.describeCluster().nodes().get();
    List<Node> ours =
        nodes.stream()
            .filter(node -> isAt(node, requireNonNullElse(addresses.advertised(), addresses.own())))
            .toList();
    if (ours.isEmpty()
        && nodes.stream().anyMatch(node -> isAt(node, requireNonNull(addresses.broker())))) {
      return noRelay(
          "the broker sends its clients to " + broker + ", past the sidecar",
          "Give that listener the Kafka port's address in advertised.listeners, and restart the broker");
    }
    List<String> absent =
        nodes.stream()
            .map(node -> Utils.formatAddress(node.host(), node.port()))
            .filter(node -> !KafkaPortProbe.listens(node))
            .toList();
    return List.of(
        absent.isEmpty()
            ? Step.ok(
                RELAY, "it relays to " + broker + ", and every broker's advertised address answers")
            : Step.failed(
                RELAY,
                "brokers send their clients to "
                    + String.join(", ", absent)
                    + ", where nothing listens",
                "Start those sidecars"),
        acls(admin),
        replay(admin, ours));
  }

  private static boolean isAt(Node node, InetSocketAddress address) {
    InetAddress named = new InetSocketAddress(node.host(), 0).getAddress();
    InetAddress own = new InetSocketAddress(address.getHostString(), 0).getAddress();
    return node.port() == address.getPort()
        && (node.host().equals(address.getHostString())
            || (named != null && own != null && KafkaAddresses.covers(own, named)));
  }

  private static Step acls(Admin admin) throws InterruptedException {
    try {
      List<AclBinding> byHost =
          admin.describeAcls(AclBindingFilter.ANY).values().get().stream()
              .filter(acl -> !acl.entry().host().equals("*"))
              .toList();
      if (byHost.isEmpty()) {
        return Step.ok(ACLS, "none depends on a client's host");
      }
      AclBinding first = byHost.get(0);
      return Step.failed(
          ACLS,
          "the broker sees the sidecar's address for every relayed client, but ACLs name a host: %d in all, such as %s for %s on %s"
              .formatted(
                  byHost.size(),
                  first.entry().host(),
                  first.entry().principal(),
                  first.pattern().name()),
          "Grant and deny by principal alone, or relay no listener of this cluster");
    } catch (ExecutionException e) {
      return e.getCause() instanceof SecurityDisabledException
          ? Step.ok(ACLS, "the cluster has none")
          : Step.failed(
              ACLS,
              "they cannot be read, so some may depend on a client's host: " + e.getMessage(),
              "Give --command-config a principal that may describe the cluster");
    }
  }

  private Step replay(Admin admin, List<Node> ours)
      throws ExecutionException, InterruptedException {
    List<TopicPartition> led = new ArrayList<>();
    for (TopicDescription topic :
        admin.describeTopics(admin.listTopics().names().get()).allTopicNames().get().values()) {
      topic.partitions().stream()
          .filter(
              one ->
                  ours.stream()
                      .anyMatch(node -> one.leader() != null && node.id() == one.leader().id()))
          .forEach(one -> led.add(new TopicPartition(topic.name(), one.partition())));
    }
    Map<TopicPartition, Long> starts = offsets(admin, led, OffsetSpec.earliest());
    Map<TopicPartition, Long> local = offsets(admin, led, OffsetSpec.earliestLocal());
    Optional<TopicPartition> tiered =
        led.stream()
            .filter(one -> starts.getOrDefault(one, 0L) < local.getOrDefault(one, 0L))
            .findFirst();
    if (tiered.isEmpty()) {
      return Step.skipped(
          REPLAY,
          ours.isEmpty()
              ? "no broker advertises this port's own address, so its partitions are not known"
              : "the broker leads no partition with records that only the bucket has");
    }
    Map<String, Object> all = new HashMap<>(client);
    all.keySet().removeIf(name -> name.startsWith("group."));
    all.put("client.id", clientId);
    all.put("enable.auto.commit", false);
    all.put("isolation.level", "read_uncommitted");
    all.put("auto.offset.reset", "earliest");
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(all, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(List.of(tiered.get()));
      if (consumer.poll(TIMEOUT).isEmpty()) {
        return Step.failed(
            REPLAY,
            "no record of " + tiered.get() + " has come in time",
            "See the logs of the sidecar and the broker");
      }
      return wasServed()
          ? Step.ok(
              REPLAY, "the sidecar has answered a fetch of " + tiered.get() + " from the bucket")
          : Step.failed(
              REPLAY,
              "the sidecar has left the first records of " + tiered.get() + " to the broker",
              "Check that it reads this cluster's bucket and prefix, and see its log");
    } catch (KafkaException e) {
      return Step.failed(
          REPLAY,
          tiered.get() + " cannot be read: " + e.getMessage(),
          "Give --command-config a principal that may read it");
    } catch (IOException | DecodeException e) {
      return Step.failed(
          REPLAY,
          "the admin port has not said who answered the fetch: " + e.getMessage(),
          "Check admin.host and admin.port");
    }
  }

  private static Map<TopicPartition, Long> offsets(
      Admin admin, List<TopicPartition> partitions, OffsetSpec which)
      throws ExecutionException, InterruptedException {
    return admin
        .listOffsets(partitions.stream().collect(Collectors.toMap(one -> one, one -> which)))
        .all()
        .get()
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** The status page counts only records from the bucket. */
  private boolean wasServed() throws IOException {
    String address =
        KafkaAddresses.reachableAt(
            settings.get(SidecarSettings.ADMIN_HOST), settings.get(SidecarSettings.ADMIN_PORT));
    HttpURLConnection request =
        (HttpURLConnection)
            URI.create("http://" + address + "/clients").toURL().openConnection(Proxy.NO_PROXY);
    request.setConnectTimeout((int) TIMEOUT.toMillis());
    request.setReadTimeout((int) TIMEOUT.toMillis());
    try (InputStream body = request.getInputStream()) {
      return new JsonArray(Buffer.buffer(body.readAllBytes()))
          .stream()
              .map(JsonObject.class::cast)
              .anyMatch(
                  one ->
                      clientId.equals(one.getString("clientId")) && one.getLong("sentBytes") > 0);
    }
  }
}
