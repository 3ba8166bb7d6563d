package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.collections.LruMap;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.Metastore;
import dev.outrider.metastore.Segment;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the names of topics mean. A name means the newest topic that has had it, and {@code NAME-ID}
 * means the topic with that id. An answer is kept, and renewed in the background while it is used.
 */
final class Topics {
  private static final Logger LOG = LoggerFactory.getLogger(Topics.class);

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]{1,272}");
  private static final Pattern WITH_ID = Pattern.compile("(.+)-[A-Za-z0-9_-]{22}");

  /** A stray key can name any partition, and every number below it would have to be described. */
  private static final int MAX_PARTITIONS = 50_000;

  private static final int MAX_NAMES = 20_000;

  /** A long listing is repeated so seldom that it takes a tenth of the time. */
  private static final int REST_FACTOR = 10;

  /** {@code partitions} counts up to the highest that the bucket has had anything of. */
  record Topic(String name, String id, int partitions) {
    PartitionId partition(int number) {
      return new PartitionId(name, id, number);
    }

    String nameWithId() {
      return name + "-" + id;
    }
  }

  /** The last answer to one question, and the search for the next. */
  private final class Known<T> {
    private final Function<@Nullable T, CompletableFuture<T>> search;
    private @Nullable CompletableFuture<T> running;
    private @Nullable T value;
    private long staleNanos;

    Known(Function<@Nullable T, CompletableFuture<T>> search) {
      this.search = search;
    }

    void set(T found, long beganNanos) {
      value = found;
      long now = loop.nanoTime();
      staleNanos =
          now + Math.max(options.refreshInterval().toNanos(), REST_FACTOR * (now - beganNanos));
    }

    CompletableFuture<T> get() {
      long now = loop.nanoTime();
      // One that has not been renewed for long would send a new reader to a topic that is gone.
      boolean isUsable = value != null && now - staleNanos < options.refreshInterval().toNanos();
      CompletableFuture<T> next = running;
      if (next == null || next.isDone()) {
        if (value != null && now - staleNanos < 0) {
          return completedFuture(value);
        }
        next = search.apply(value);
        running = next;
        Futures.then(
            next,
            found -> set(found, now),
            failure -> LOG.warn("Cannot find the bucket's topics: {}", failure.getMessage()));
      }
      return isUsable ? completedFuture(requireNonNull(value)) : next;
    }
  }

  private final ReadEngine engine;
  private final EventLoop loop;
  private final KafkaPort.Options options;
  private final Known<List<String>> names = new Known<>(before -> listAll());
  private final Map<String, Known<Optional<Topic>>> byName = new LruMap<>(MAX_NAMES);

  Topics(ReadEngine engine, EventLoop loop, KafkaPort.Options options) {
    this.engine = engine;
    this.loop = loop;
    this.options = options;
  }

  /**
   * Returns the visible names. Older ids are left out, or a pattern would subscribe to them too.
   */
  CompletableFuture<List<String>> names() {
    return names.get();
  }

  private CompletableFuture<List<String>> listAll() {
    long beganNanos = loop.nanoTime();
    return engine
        .metastore()
        .logs("")
        .thenApply(
            found -> {
              Map<String, List<PartitionId>> all =
                  visibleIn(found).stream()
                      .collect(
                          Collectors.groupingBy(
                              PartitionId::topic, TreeMap::new, Collectors.toList()));
              // This spares each name a listing of its own.
              all.forEach(
                  (name, partitions) -> {
                    List<Topic> ids = topicsOf(partitions);
                    if (ids.size() == 1 && !byName.containsKey(name)) {
                      known(name).set(Optional.of(ids.get(0)), beganNanos);
                    }
                  });
              return List.copyOf(all.keySet());
            });
  }

  CompletableFuture<Optional<Topic>> find(String name) {
    Matcher withId = WITH_ID.matcher(name);
    boolean mayBeVisible =
        options.isVisible().test(name)
            || (withId.matches() && options.isVisible().test(withId.group(1)));
    return NAME.matcher(name).matches() && mayBeVisible
        ? known(name).get()
        : completedFuture(Optional.empty());
  }

  /** Returns a partition, if the name is known and has one of that number. */
  CompletableFuture<Optional<PartitionId>> find(String name, int number) {
    return find(name)
        .thenApply(
            found ->
                found
                    .filter(topic -> 0 <= number && number < topic.partitions())
                    .map(topic -> topic.partition(number)));
  }

  private Known<Optional<Topic>> known(String name) {
    return byName.computeIfAbsent(
        name,
        key ->
            new Known<>(
                before ->
                    search(name)
                        .thenApply(
                            found ->
                                notShrunk(found, requireNonNullElse(before, Optional.empty())))));
  }

  /** Retention may empty a partition, or all of them, and clients expect none to go away. */
  private static Optional<Topic> notShrunk(Optional<Topic> found, Optional<Topic> before) {
    boolean hasShrunk =
        before.isPresent()
            && (found.isEmpty()
                || (found.get().id().equals(before.get().id())
                    && found.get().partitions() < before.get().partitions()));
    return hasShrunk ? before : found;
  }

  private CompletableFuture<Optional<Topic>> search(String name) {
    return engine
        .metastore()
        .logs(WITH_ID.matcher(name).matches() ? name : name + "-")
        .thenCompose(
            found -> {
              List<PartitionId> visible = visibleIn(found);
              List<Topic> all = topicsOf(visible);
              List<Topic> named = all.stream().filter(topic -> topic.name().equals(name)).toList();
              if (named.size() < 2) {
                return completedFuture(
                    Stream.concat(
                            named.stream(),
                            all.stream().filter(topic -> topic.nameWithId().equals(name)))
                        .findFirst());
              }
              return Futures.all(named.stream().map(topic -> uploadTime(topic, visible)).toList())
                  .thenApply(
                      times -> Optional.of(named.get(times.indexOf(Collections.max(times)))));
            });
  }

  private List<PartitionId> visibleIn(Metastore.Logs found) {
    return found.partitions().stream()
        .filter(one -> options.isVisible().test(one.topic()))
        .toList();
  }

  private static List<Topic> topicsOf(List<PartitionId> partitions) {
    Map<String, Topic> topics = new TreeMap<>();
    for (PartitionId partition : partitions) {
      if (partition.number() < MAX_PARTITIONS) {
        Topic topic = new Topic(partition.topic(), partition.topicId(), partition.number() + 1);
        topics.merge(
            topic.nameWithId(),
            topic,
            BinaryOperator.maxBy(Comparator.comparingInt(Topic::partitions)));
      }
    }
    return List.copyOf(topics.values());
  }

  /**
   * Returns when any one segment of a topic was uploaded, or -1 if it has none. A topic is deleted
   * before its name is used again, so any of the new one's is later than all of the old one's.
   */
  private CompletableFuture<Long> uploadTime(Topic topic, List<PartitionId> all) {
    return uploadTime(all.stream().filter(one -> one.topicId().equals(topic.id())).iterator());
  }

  private CompletableFuture<Long> uploadTime(Iterator<PartitionId> partitions) {
    if (!partitions.hasNext()) {
      return completedFuture(-1L);
    }
    return engine
        .metastore()
        .history(partitions.next(), Metastore.Freshness.RECENT)
        .thenCompose(
            history -> {
              // If only unreadable ones are left, the failure of one says why the name has no
              // meaning.
              Optional<Segment> last =
                  history.segments().stream()
                      .filter(segment -> segment.isDescribed() || segment.isUnreadable())
                      .max(
                          Comparator.comparing(Segment::isDescribed)
                              .thenComparingLong(Segment::startOffset));
              return last.isEmpty()
                  ? uploadTime(partitions)
                  : engine
                      .metastore()
                      .described(last.get().key())
                      .thenApply(
                          manifest ->
                              manifest.info().eventTimestampMs() < 0
                                  ? manifest.info().maxTimestampMs()
                                  : manifest.info().eventTimestampMs());
            });
  }
}
