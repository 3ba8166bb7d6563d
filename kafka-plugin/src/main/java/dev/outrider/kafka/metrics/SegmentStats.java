package dev.outrider.kafka.metrics;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongSupplier;

/** Counts the uploads and deletes of segments, in all and by topic. Any thread may call. */
public final class SegmentStats {
  /** Each topic is 13 series in Prometheus. */
  static final int MAX_TOPICS = 200;

  /** Stands for the topics past the bound. No topic's name has brackets. */
  static final String OTHER_TOPICS = "(other)";

  /**
   * The plugin is not told that a topic has been deleted or has moved away. So one that has been
   * idle this long makes room for another.
   */
  static final Duration IDLE = Duration.ofDays(1);

  private final Beans beans;
  private final LongSupplier nanoTime;
  private final Account all;
  private final Account others;
  private boolean overflowed;

  /** The one that has been idle longest comes first. */
  private final Map<String, Account> topics = new LinkedHashMap<>(16, 0.75f, true);

  SegmentStats(Beans beans, LongSupplier nanoTime) {
    this.beans = beans;
    this.nanoTime = nanoTime;
    this.all = new Account(operation -> "type=Segments,operation=" + operation);
    this.others = newAccount(OTHER_TOPICS);
  }

  /** Returns the beans of the totals. A topic's are registered with its first call. */
  List<Bean> beans() {
    return all.shown;
  }

  public Call upload(String topic) {
    return new Call(topic, account -> account.uploads);
  }

  public Call delete(String topic) {
    return new Call(topic, account -> account.deletes);
  }

  private synchronized Account accountOf(String topic, long nowNanos) {
    Account account = topics.get(topic);
    if (account == null) {
      if (!makeRoom(nowNanos)) {
        if (!overflowed) {
          overflowed = true;
          others.shown.forEach(beans::add);
        }
        return others;
      }
      account = newAccount(topic);
      topics.put(topic, account);
      account.shown.forEach(beans::add);
    }
    account.usedNanos = nowNanos;
    return account;
  }

  private boolean makeRoom(long nowNanos) {
    if (topics.size() == MAX_TOPICS) {
      Map.Entry<String, Account> idlest = topics.entrySet().iterator().next();
      if (nowNanos - idlest.getValue().usedNanos >= IDLE.toNanos()) {
        idlest.getValue().shown.forEach(beans::remove);
        topics.remove(idlest.getKey());
      }
    }
    return topics.size() < MAX_TOPICS;
  }

  private Account newAccount(String topic) {
    return new Account(
        operation -> "type=TopicSegments,operation=" + operation + ",topic=" + topic);
  }

  private final class Account {
    final Tally uploads = new Tally(nanoTime);
    final Tally deletes = new Tally(nanoTime);
    final LongAdder storedBytes = new LongAdder();
    final List<Bean> shown;
    long usedNanos;

    Account(Function<String, String> keysOfOperation) {
      shown =
          List.of(
              uploads
                  .bean(keysOfOperation.apply("upload"))
                  .number(
                      "StoredBytes",
                      "What the uploads take in the bucket, with indexes and manifests.",
                      storedBytes::sum),
              deletes.bean(keysOfOperation.apply("delete")));
    }
  }

  /** An upload or a delete under way. If it is closed before it has succeeded, it has failed. */
  public final class Call implements AutoCloseable {
    private final long begunNanos = nanoTime.getAsLong();
    private final List<Account> accounts;
    private final Function<Account, Tally> tally;
    private boolean succeeded;

    private Call(String topic, Function<Account, Tally> tally) {
      this.accounts = List.of(all, accountOf(topic, begunNanos));
      this.tally = tally;
    }

    /** Notes what an upload has added to the bucket. */
    public void stored(long bytes) {
      accounts.forEach(account -> account.storedBytes.add(bytes));
    }

    public void succeeded(int segmentBytes) {
      succeeded = true;
      accounts.forEach(account -> tally.apply(account).succeeded(begunNanos, segmentBytes));
    }

    @Override
    public void close() {
      if (!succeeded) {
        accounts.forEach(account -> tally.apply(account).failed());
      }
    }
  }
}
