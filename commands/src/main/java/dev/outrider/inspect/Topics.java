package dev.outrider.inspect;

import dev.outrider.format.PartitionId;
import dev.outrider.metastore.Metastore;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the partitions that a user means. */
public final class Topics {
  private static final Pattern WITH_ID = Pattern.compile("(.+)-[A-Za-z0-9_-]{22}");

  private Topics() {}

  /**
   * Returns partitions in order of topic, id and partition.
   *
   * @param topic a name, or a name and id as in {@link #folder}; null for all
   * @param number only the partitions of this number; null for all
   * @throws ReadException if there is no such topic or partition, or the segments lie under another
   *     prefix
   */
  public static List<PartitionId> find(
      BucketReader bucket, @Nullable String topic, @Nullable Integer number) {
    List<PartitionId> some = search(bucket, topic, number != null);
    return number == null ? some : numbered(bucket, some, topic, number);
  }

  /** Asks for the one folder of each topic, so that its other partitions cost nothing. */
  private static List<PartitionId> numbered(
      BucketReader bucket, List<PartitionId> some, @Nullable String topic, int number) {
    Map<String, PartitionId> found = new LinkedHashMap<>();
    for (String folder : some.stream().map(Topics::folder).distinct().toList()) {
      Stream.concat(
              some.stream(),
              Stream.of(folder + "/" + number + "/")
                  .flatMap(prefix -> bucket.topics(prefix).partitions().stream()))
          .filter(one -> one.number() == number && folder(one).equals(folder))
          .findFirst()
          .ifPresent(one -> found.put(folder, one));
    }
    if (found.isEmpty() && !some.isEmpty()) {
      throw new ReadException(
          topic == null
              ? "the bucket has no partition " + number + " of any topic"
              : "the bucket has no partition %s of %s, only %s"
                  .formatted(
                      number,
                      topic,
                      search(bucket, topic, false).stream()
                          .map(PartitionId::number)
                          .distinct()
                          .toList()));
    }
    return List.copyOf(found.values());
  }

  private static List<PartitionId> search(
      BucketReader bucket, @Nullable String topic, boolean someOfEach) {
    // A name that ends like an id is meant either way.
    String prefix = topic == null ? "" : WITH_ID.matcher(topic).matches() ? topic : topic + "-";
    Metastore.Logs found = someOfEach ? bucket.topics(prefix) : bucket.logs(prefix);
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
    List<PartitionId> some = ofOneId(topic, search(bucket, topic, partition != null), ambiguous);
    return partition == null ? some : numbered(bucket, some, topic, partition);
  }

  /** Returns the partitions of a name, unless several topics have had it. */
  public static List<PartitionId> ofOneId(
      String topic, List<PartitionId> partitions, Function<String, RuntimeException> ambiguous) {
    List<String> names = partitions.stream().map(Topics::folder).distinct().toList();
    if (names.size() > 1) {
      throw ambiguous.apply(
          "the topic %s has been created more than once; which is meant: %s"
              .formatted(topic, String.join(" or ", names)));
    }
    return partitions;
  }

  /** Returns what the keys begin with of partitions that {@link #find} gave for these arguments. */
  public static List<String> prefixes(
      BucketReader bucket,
      List<PartitionId> found,
      @Nullable String topic,
      @Nullable Integer number) {
    String prefix = bucket.layout().prefix();
    return topic == null && number == null
        ? List.of(prefix)
        : found.stream()
            .map(one -> number == null ? prefix + folder(one) + "/" : bucket.layout().folder(one))
            .distinct()
            .toList();
  }

  static boolean isMeant(@Nullable String topic, PartitionId partition) {
    return topic == null || topic.equals(partition.topic()) || topic.equals(folder(partition));
  }

  /** Returns the name that tells a topic from an earlier one of the same name. */
  public static String folder(PartitionId partition) {
    return partition.topic() + "-" + partition.topicId();
  }
}
