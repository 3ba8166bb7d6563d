package dev.outrider.port;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The fetches of one connection. A fetch reads as many of its partitions at once as its answer has
 * room for, beginning with those that have waited longest. It does not wait for a slow one: that
 * read goes on, and the next fetch takes it over.
 */
final class Fetcher {
  /** How long an answer that has records waits for those of its other partitions. */
  private static final Duration GATHER = Duration.ofMillis(20);

  /** Clients repeat a failed fetch at once, and one that does not wait too. */
  static final Duration MIN_WAIT = Duration.ofMillis(200);

  private static final Duration MAX_WAIT = Duration.ofMinutes(5);

  /**
   * How long records are kept for a fetch that has not come. Also how often one at the end looks.
   */
  private static final Duration KEEP = Duration.ofSeconds(1);

  /** One answer may take this part of the pages, and one partition that part of an answer. */
  private static final int ANSWER_DIVISOR = 4;

  private static final int PARTITION_DIVISOR = 8;

  /** Bounds the reads under way, however little each asks for. */
  private static final int MIN_COST_BYTES = 256 << 10;

  /** The read of one partition, until its portion has been sent or dropped. */
  private static final class Slot {
    final PartitionReads.Ask ask;
    @Nullable Portion portion;
    Cancellable expiry = Cancellable.NOTHING;

    Slot(PartitionReads.Ask ask) {
      this.ask = ask;
    }

    int costBytes() {
      return portion == null ? Math.max(ask.maxBytes(), MIN_COST_BYTES) : portion.bytes();
    }

    /** Returns whether the read has ended with neither records nor an error. */
    boolean isEmpty() {
      return portion != null && portion.bytes() == 0 && portion.error() == Errors.NONE;
    }
  }

  private final EventLoop loop;
  private final Function<PartitionReads.Ask, CompletableFuture<Portion>> reads;
  private final Duration errorWait;
  private final long maxAnswerBytes;
  private final Map<TopicPartition, Slot> slots = new HashMap<>();

  /** The number of the fetch in which each was last served. */
  private final Map<TopicPartition, Long> lastServed = new HashMap<>();

  private @Nullable Fetch current;
  private long fetches;

  /** What the reads under way may bring, and the portions that wait hold. */
  private long heldBytes;

  /**
   * {@code reads} never fails. A fetch ends {@code errorWait} after its first error at the latest.
   */
  Fetcher(
      EventLoop loop,
      Function<PartitionReads.Ask, CompletableFuture<Portion>> reads,
      long pageBytes,
      Duration errorWait) {
    this.loop = loop;
    this.reads = reads;
    this.errorWait = errorWait;
    this.maxAnswerBytes = pageBytes / ANSWER_DIVISOR;
  }

  /**
   * Returns the portions of those partitions that have one in time. The receiver must close them.
   */
  CompletableFuture<Map<TopicPartition, Portion>> gather(
      List<PartitionReads.Ask> asks, int maxBytes, int maxWaitMillis) {
    Fetch fetch = new Fetch(asks, maxBytes);
    current = fetch;
    fetch.begin(maxWaitMillis);
    return fetch.answer;
  }

  private void start(PartitionReads.Ask ask) {
    Slot slot = new Slot(ask);
    slots.put(ask.named(), slot);
    heldBytes += slot.costBytes();
    Futures.speculate(reads.apply(ask).thenAccept(portion -> arrived(slot, portion)));
  }

  private void arrived(Slot slot, Portion portion) {
    heldBytes -= slot.costBytes();
    slot.portion = portion;
    if (!slot.equals(slots.get(slot.ask.named()))) {
      portion.close();
    } else {
      heldBytes += slot.costBytes();
      if (current == null || !current.takes(slot)) {
        keepBriefly(slot);
      }
    }
    if (current != null) {
      current.reviewSoon();
    }
  }

  private void keepBriefly(Slot slot) {
    slot.expiry = loop.schedule(KEEP, () -> drop(slot));
  }

  /** A read that is under way stays counted until it ends. */
  private void drop(Slot slot) {
    if (remove(slot) && slot.portion != null) {
      slot.portion.close();
    }
  }

  private boolean remove(Slot slot) {
    slot.expiry.cancel();
    boolean wasKept = slots.remove(slot.ask.named(), slot);
    heldBytes -= wasKept && slot.portion != null ? slot.costBytes() : 0;
    return wasKept;
  }

  void close() {
    if (current != null) {
      current.end();
    }
    List.copyOf(slots.values()).forEach(this::drop);
  }

  private final class Fetch {
    final CompletableFuture<Map<TopicPartition, Portion>> answer = new CompletableFuture<>();
    private final long maxBytes;

    /** Those that were served longest ago come first. */
    private final Map<TopicPartition, PartitionReads.Ask> asks = new LinkedHashMap<>();

    private final Queue<PartitionReads.Ask> unstarted = new ArrayDeque<>();

    /** Its own reads that are under way. Those of earlier fetches have shown that they are slow. */
    private final Set<TopicPartition> underWay = new HashSet<>();

    private final List<Cancellable> timers = new ArrayList<>();
    private Cancellable nextLook = Cancellable.NOTHING;
    private long expectedBytes;
    private boolean hasRecords;
    private boolean hasError;
    private boolean isReviewDue;

    Fetch(List<PartitionReads.Ask> given, int clientsMaxBytes) {
      maxBytes = Math.max(1, Math.min(clientsMaxBytes, maxAnswerBytes));
      long partitionBytes = Math.min(maxBytes, maxAnswerBytes / PARTITION_DIVISOR);
      given.stream()
          .map(ask -> ask.within(partitionBytes))
          .sorted(Comparator.comparingLong(ask -> lastServed.getOrDefault(ask.named(), 0L)))
          .forEach(ask -> asks.putIfAbsent(ask.named(), ask));
    }

    void begin(int maxWaitMillis) {
      long waitMillis = Math.max(MIN_WAIT.toMillis(), Math.min(maxWaitMillis, MAX_WAIT.toMillis()));
      timers.add(loop.schedule(Duration.ofMillis(waitMillis), this::finish));
      for (PartitionReads.Ask ask : asks.values()) {
        Slot slot = slots.get(ask.named());
        if (slot != null && (!slot.ask.equals(ask) || slot.isEmpty())) {
          drop(slot);
        } else if (slot != null && slot.portion != null) {
          takes(slot);
        }
      }
      look();
    }

    /** Reads the partitions that have brought nothing yet, now and again after a while. */
    private void look() {
      nextLook = loop.schedule(KEEP, this::look);
      unstarted.clear();
      for (PartitionReads.Ask ask : asks.values()) {
        Slot slot = slots.get(ask.named());
        if (slot == null || slot.isEmpty()) {
          unstarted.add(ask);
        }
      }
      review();
    }

    /** Hears that a read has ended, and returns whether its portion is for this fetch. */
    boolean takes(Slot slot) {
      Portion portion = requireNonNull(slot.portion);
      if (!slot.ask.equals(asks.get(slot.ask.named()))) {
        return false;
      }
      slot.expiry.cancel();
      expectedBytes +=
          portion.bytes() - (underWay.remove(slot.ask.named()) ? slot.ask.maxBytes() : 0);
      if (portion.bytes() > 0 && !hasRecords) {
        hasRecords = true;
        timers.add(loop.schedule(GATHER, this::finish));
      } else if (portion.error() != Errors.NONE && !hasError) {
        hasError = true;
        timers.add(loop.schedule(errorWait, this::finish));
      }
      return true;
    }

    void reviewSoon() {
      if (!isReviewDue) {
        isReviewDue = true;
        loop.execute(this::review);
      }
    }

    private void review() {
      isReviewDue = false;
      while (equals(current)
          && !unstarted.isEmpty()
          && heldBytes < maxAnswerBytes
          && (expectedBytes == 0 || expectedBytes + unstarted.element().maxBytes() <= maxBytes)) {
        PartitionReads.Ask ask = unstarted.remove();
        underWay.add(ask.named());
        expectedBytes += ask.maxBytes();
        start(ask);
      }
      if (hasRecords && underWay.isEmpty()) {
        finish();
      }
    }

    void end() {
      current = null;
      timers.forEach(Cancellable::cancel);
      nextLook.cancel();
    }

    private void finish() {
      if (!equals(current)) {
        return;
      }
      end();
      fetches++;
      Map<TopicPartition, Portion> taken = new HashMap<>();
      long bytes = 0;
      for (PartitionReads.Ask ask : asks.values()) {
        Slot slot = slots.get(ask.named());
        Portion portion = slot == null ? null : slot.portion;
        if (slot == null || portion == null) {
          continue;
        }
        // Only the first batch of an answer may pass the client's limit.
        if (bytes > 0 && portion.bytes() > 0 && bytes + portion.bytes() > maxBytes) {
          keepBriefly(slot);
          continue;
        }
        remove(slot);
        bytes += portion.bytes();
        taken.put(ask.named(), portion);
        if (portion.mark() != null) {
          lastServed.put(ask.named(), fetches);
        }
      }
      answer.complete(taken);
    }
  }
}
