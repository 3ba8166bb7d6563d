package dev.outrider.inspect;

import dev.outrider.format.PartitionId;
import dev.outrider.metastore.Metastore;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the partitions that a user means. */
public final class Topics {
  private static final Pattern WITH_ID = Pattern.compile("(.+)-[A-Za-z0-9_-]{22}");

  private Topics() {}

  /**
   * Returns partitions in order of topic, id and partition.
   *
   * @param topic a name, or a name and id as in {@link #folder}; null for all
   * @throws ReadException if there is no such topic, or the segments lie under another prefix
   */
  public static List<PartitionId> find(BucketReader bucket, @Nullable String topic) {
    Matcher withId = WITH_ID.matcher(topic == null ? "" : topic);
    Metastore.Logs found =
        bucket.logs(topic == null ? "" : (withId.matches() ? withId.group(1) : topic) + "-");
    List<PartitionId> partitions =
        found.partitions().stream()
            .filter(partition -> isMeant(topic, partition))
            .sorted(
                Comparator.comparing(PartitionId::topic)
                    .thenComparing(PartitionId::topicId)
                    .thenComparing(PartitionId::number))
            .toList();
    String where = " under the prefix \"" + bucket.layout().prefix() + "\"";
    if (partitions.isEmpty() && topic != null) {
      throw new ReadException(
          "the bucket has no topic " + topic + where + "; 'outrider ls' shows what it has");
    }
    if (partitions.isEmpty() && found.otherPrefix() != null) {
      throw new ReadException(
          "the bucket has no topics" + where + "; try --set store.prefix=" + found.otherPrefix());
    }
    return partitions;
  }

  /**
   * Returns one partition of one topic or, for null, all that it has.
   *
   * @param ambiguous makes the error for a name that several topics have had
   */
  public static List<PartitionId> choose(
      BucketReader bucket,
      String topic,
      @Nullable Integer partition,
      Function<String, RuntimeException> ambiguous) {
    List<PartitionId> partitions = find(bucket, topic);
    List<String> names = partitions.stream().map(Topics::folder).distinct().toList();
    if (names.size() > 1) {
      throw ambiguous.apply(
          "the topic %s has been created more than once; which is meant: %s"
              .formatted(topic, String.join(" or ", names)));
    }
    List<PartitionId> chosen =
        partitions.stream()
            .filter(partitionId -> partition == null || partitionId.number() == partition)
            .toList();
    if (chosen.isEmpty()) {
      throw new ReadException(
          "the bucket has no partition %s of %s, only %s"
              .formatted(partition, topic, partitions.stream().map(PartitionId::number).toList()));
    }
    return chosen;
  }

  static boolean isMeant(@Nullable String topic, PartitionId partition) {
    return topic == null || topic.equals(partition.topic()) || topic.equals(folder(partition));
  }

  /** Returns the name that tells a topic from an earlier one of the same name. */
  public static String folder(PartitionId partition) {
    return partition.topic() + "-" + partition.topicId();
  }
}
