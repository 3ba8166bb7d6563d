package dev.outrider.inspect;

import dev.outrider.format.LogId;
import dev.outrider.metastore.Metastore;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the logs that a user means. */
public final class Topics {
  private static final Pattern WITH_ID = Pattern.compile("(.+)-[A-Za-z0-9_-]{22}");

  private Topics() {}

  /**
   * Returns logs in order of topic, id and partition.
   *
   * @param topic a name, or a name and id as in {@link #folder}; null for all
   * @throws ReadException if there is no such topic, or the segments lie under another prefix
   */
  public static List<LogId> find(BucketReader bucket, @Nullable String topic) {
    Matcher withId = WITH_ID.matcher(topic == null ? "" : topic);
    Metastore.Logs found =
        bucket.logs(topic == null ? "" : (withId.matches() ? withId.group(1) : topic) + "-");
    List<LogId> logs =
        found.logs().stream()
            .filter(log -> isMeant(topic, log))
            .sorted(
                Comparator.comparing(LogId::topic)
                    .thenComparing(LogId::topicId)
                    .thenComparing(LogId::partition))
            .toList();
    String where = " under the prefix \"" + bucket.layout().prefix() + "\"";
    if (logs.isEmpty() && topic != null) {
      throw new ReadException(
          "the bucket has no topic " + topic + where + "; 'outrider ls' shows what it has");
    }
    if (logs.isEmpty() && found.otherPrefix() != null) {
      throw new ReadException(
          "the bucket has no topics" + where + "; try --set store.prefix=" + found.otherPrefix());
    }
    return logs;
  }

  /**
   * Returns one partition of one topic or, for null, all that it has.
   *
   * @param ambiguous makes the error for a name that several topics have had
   */
  public static List<LogId> choose(
      BucketReader bucket,
      String topic,
      @Nullable Integer partition,
      Function<String, RuntimeException> ambiguous) {
    List<LogId> logs = find(bucket, topic);
    List<String> names = logs.stream().map(Topics::folder).distinct().toList();
    if (names.size() > 1) {
      throw ambiguous.apply(
          "the topic %s has been created more than once; which is meant: %s"
              .formatted(topic, String.join(" or ", names)));
    }
    List<LogId> chosen =
        logs.stream().filter(log -> partition == null || log.partition() == partition).toList();
    if (chosen.isEmpty()) {
      throw new ReadException(
          "the bucket has no partition %s of %s, only %s"
              .formatted(partition, topic, logs.stream().map(LogId::partition).toList()));
    }
    return chosen;
  }

  static boolean isMeant(@Nullable String topic, LogId log) {
    return topic == null || topic.equals(log.topic()) || topic.equals(folder(log));
  }

  /** Returns the name that tells a topic from an earlier one of the same name. */
  public static String folder(LogId log) {
    return log.topic() + "-" + log.topicId();
  }
}
