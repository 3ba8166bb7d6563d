package dev.outrider.engine.ahead;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.OutOfTurnException;
import dev.outrider.engine.pages.Wait;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps whole the fetches that a broker may ask for again, and lets those wait that do not fit.
 *
 * <p>A broker discards an answer that comes late, and repeats the fetch from its start. So a fetch
 * is done only when the next one starts further on. If its bytes were gone by then, every repeat
 * would be as late as the first, and the consumer would get nothing for any number of downloads.
 *
 * <p>A fetch needs a turn if it is large, or if its reader has lately had to repeat several. Any
 * other is likely to be in time, and its bytes stay as long as the cache has room for them.
 *
 * <p>A large fetch that is late even from memory lacks processor time. Several of those would make
 * each other late for ever, so all that then have a turn keep their bytes, and are handed over one
 * by one.
 */
public final class Turns {
  /** A fetch is large if it has more than this part of what all may hold. */
  private static final int LARGE_DIVISOR = 12;

  /** A repeat is held against its reader for this many fetches. One alone may be bad luck. */
  private static final int REPEAT_WEIGHT = 6;

  /**
   * How long a broker waits by default. A repeat is on its way by the time that a late fetch ends.
   */
  private static final Duration BROKER_WAIT = Duration.ofMillis(500);

  /**
   * A waiting read occupies one of the broker's ten reader threads, which those whose turn it is
   * need too. So only this many, at the head of the line, wait until the broker has given up.
   */
  private static final int PATIENT_READS = 5;

  /** The others share this much waiting. Then they are refused, and their consumers ask again. */
  private static final Duration LINE_PATIENCE = Duration.ofSeconds(1);

  /** A turn passes on if its fetch gets no further for this long, as happens at damage. */
  private static final Duration FRUITLESS = Duration.ofSeconds(3);

  /** A fetch that is all here and still late keeps its turn longer: the next would be late too. */
  private static final Duration ALWAYS_LATE = Duration.ofSeconds(15);

  /** The bytes of a fetch that are kept. */
  public record Turn(SegmentKey segment, ByteRange range) {}

  /** The current fetch of one stream. */
  private static final class Fetch {
    final FetchStream stream;
    Turn turn;
    int lateness;
    boolean isRepeated;

    /** How often it has been late although it was read whole, and without a wait. */
    int lateFromMemory;

    /** How often its reader had waited when the broker last began to read it. */
    long waitsBefore;

    /** Whether it is to be handed over alone. */
    boolean goesAlone;

    @Nullable InLine waiting;
    long consumedBytes;
    long progressNanos;

    Fetch(FetchStream stream, Turn turn) {
      this.stream = stream;
      this.turn = turn;
    }
  }

  private final EventLoop loop;
  private final long limitBytes;
  private final Map<FetchStream, Fetch> fetches = new HashMap<>();
  private final Set<Fetch> line = new LinkedHashSet<>();
  private final Set<Fetch> holders = new LinkedHashSet<>();

  Turns(EventLoop loop, long limitBytes) {
    this.loop = loop;
    this.limitBytes = limitBytes;
  }

  /** Notes the fetch whose read has opened a stream. */
  void opened(FetchStream stream, Manifest manifest, BrokerFetch fetch) {
    fetches.put(stream, new Fetch(stream, turnOf(manifest, fetch)));
  }

  /** Returns whether a fetch has been overtaken by a later one of its reader. */
  boolean isOutdated(FetchStream stream, Manifest manifest, BrokerFetch fetch) {
    Turn current = requireNonNull(fetches.get(stream)).turn;
    return manifest.key().equals(current.segment())
        ? fetch.start() < current.range().from()
        : manifest.key().startOffset() < current.segment().startOffset();
  }

  /** Waits until a read of a fetch may go on, or fails with {@link OutOfTurnException}. */
  Wait<Turn> await(FetchStream stream, Manifest manifest, BrokerFetch asked, long position) {
    Fetch fetch = requireNonNull(fetches.get(stream));
    Turn turn = turnOf(manifest, asked);
    boolean isNew =
        !turn.segment().equals(fetch.turn.segment()) || asked.start() != fetch.turn.range().from();
    if (isNew) {
      stream.pace().fetchBegan();
      fetch.lateness = Math.max(0, fetch.lateness - 1);
      fetch.isRepeated = false;
      fetch.lateFromMemory = 0;
      fetch.goesAlone = false;
    } else if (position == asked.start()) {
      fetch.lateness = Math.min(fetch.lateness + REPEAT_WEIGHT, 3 * REPEAT_WEIGHT);
      fetch.isRepeated = true;
      boolean wasFromMemory =
          stream.hasReached(fetch.turn) && stream.pace().waitsSoFar() == fetch.waitsBefore;
      if (isLarge(turn) && wasFromMemory && ++fetch.lateFromMemory > 1) {
        for (Fetch holder : holders) {
          holder.progressNanos = holder.goesAlone ? holder.progressNanos : loop.nanoTime();
          holder.goesAlone = isLarge(holder.turn);
        }
      }
    }
    if (position == asked.start()) {
      fetch.waitsBefore = stream.pace().waitsSoFar();
    }
    if (isNew || turn.range().length() / 2 > fetch.turn.range().length()) {
      end(fetch);
      fetch.turn = turn;
    } else if (turn.range().to() > fetch.turn.range().to()) {
      fetch.turn = turn;
      if (holders.contains(fetch)) {
        stream.setTurn(turn);
      }
    }
    boolean needsTurn = fetch.lateness > REPEAT_WEIGHT || isLarge(turn);
    stream.announce(fetch.isRepeated, () -> needsTurn && !line.isEmpty());
    if (needsTurn && !holders.contains(fetch)) {
      line.add(fetch);
    }
    admit(fetch);
    return line.contains(fetch) || heldBack().contains(fetch)
        ? new InLine(fetch)
        : Wait.on(completedFuture(turn));
  }

  private boolean isLarge(Turn turn) {
    return turn.range().length() > limitBytes / LARGE_DIVISOR;
  }

  /** Returns the large fetches that make way for one that goes alone. */
  private List<Fetch> heldBack() {
    Fetch alone = holders.stream().filter(holder -> holder.goesAlone).findFirst().orElse(null);
    return holders.stream()
        .filter(holder -> alone != null && !alone.equals(holder) && isLarge(holder.turn))
        .toList();
  }

  /** A fetch that is larger than all may hold is kept in part, alone. */
  private Turn turnOf(Manifest manifest, BrokerFetch fetch) {
    long end = Math.min(Math.min(fetch.end(), manifest.segmentBytes()), fetch.start() + limitBytes);
    return new Turn(manifest.key(), new ByteRange(fetch.start(), end));
  }

  /** A read that waits for its fetch's turn. */
  private final class InLine implements Wait<Turn> {
    private final CompletableFuture<Turn> result = new CompletableFuture<>();
    private final Fetch fetch;
    private final Cancellable waits;
    private Cancellable timer = Cancellable.NOTHING;

    InLine(Fetch fetch) {
      this.fetch = fetch;
      this.waits = fetch.stream.pace().waits();
      fetch.waiting = this;
      waitMore();
    }

    private void waitMore() {
      timer =
          loop.schedule(
              LINE_PATIENCE.dividedBy(Math.max(PATIENT_READS, line.size())), this::review);
    }

    /** The broker has given up on a read whose repeat has come, so nobody sees it refused. */
    private void review() {
      if (equals(fetch.waiting)
          && Stream.concat(heldBack().stream(), line.stream())
              .limit(PATIENT_READS)
              .anyMatch(fetch::equals)) {
        waitMore();
      } else {
        result.completeExceptionally(new OutOfTurnException());
      }
    }

    @Override
    public CompletableFuture<Turn> result() {
      return result;
    }

    @Override
    public Cause cause() {
      return Cause.TURN;
    }

    @Override
    public void cancel() {
      waits.cancel();
      timer.cancel();
    }
  }

  /**
   * The places of those that take turns come first, since each that is lost is downloaded again.
   * They leave at least half to the turns.
   */
  private void admit(@Nullable Fetch asking) {
    long placesBytes =
        Stream.concat(holders.stream(), line.stream())
            .mapToLong(fetch -> fetch.stream.placeBytes())
            .sum();
    long roomBytes = limitBytes - Math.min(placesBytes, limitBytes / 2);
    for (Fetch fetch : List.copyOf(line)) {
      if (!fetch.equals(asking) && !fetch.stream.pace().isWaiting()) {
        // Its consumer may be busy with other partitions, and its bytes be gone when it comes back.
        continue;
      }
      if (!holders.isEmpty() && bytesOf(holders) + fetch.turn.range().length() > roomBytes) {
        break;
      }
      line.remove(fetch);
      holders.add(fetch);
      fetch.progressNanos = loop.nanoTime();
      fetch.stream.pace().took(0);
      fetch.stream.setTurn(fetch.turn);
    }
    List<Fetch> heldBack = heldBack();
    for (Fetch fetch : holders) {
      InLine waiting = fetch.waiting;
      if (waiting != null && !heldBack.contains(fetch)) {
        fetch.waiting = null;
        waiting.timer.cancel();
        loop.execute(() -> waiting.result.complete(fetch.turn));
      }
    }
  }

  private void end(Fetch fetch) {
    line.remove(fetch);
    if (holders.remove(fetch)) {
      fetch.stream.setTurn(null);
    }
  }

  /** Passes on the turns, and the places in line, of readers that do not come back for them. */
  void expire() {
    long now = loop.nanoTime();
    line.removeIf(fetch -> fetch.stream.pace().awayNanos() > 2 * BROKER_WAIT.toNanos());
    List<Fetch> heldBack = heldBack();
    for (Fetch fetch : List.copyOf(holders)) {
      FetchStream stream = fetch.stream;
      if (stream.consumedBytes() != fetch.consumedBytes || heldBack.contains(fetch)) {
        fetch.consumedBytes = stream.consumedBytes();
        fetch.progressNanos = now;
      }
      Duration patience = stream.hasReached(fetch.turn) ? ALWAYS_LATE : FRUITLESS;
      boolean isFruitless =
          !line.isEmpty()
              && !stream.pace().isWaiting()
              && now - fetch.progressNanos > patience.toNanos();
      if (fetch.goesAlone && now - fetch.progressNanos > FRUITLESS.toNanos()) {
        // It may never be in time, or wait for the store, and must not hold the others back.
        fetch.goesAlone = false;
        fetch.lateFromMemory = 0;
      }
      if (isFruitless || stream.pace().awayNanos() > BROKER_WAIT.toNanos()) {
        end(fetch);
      }
    }
    admit(null);
  }

  void remove(FetchStream stream) {
    Fetch fetch = fetches.remove(stream);
    if (fetch != null) {
      end(fetch);
    }
  }

  /** Returns how many readers wait for a turn. */
  int waiting() {
    return line.size();
  }

  /** Returns the memory in which none would. */
  long neededBytes() {
    return bytesOf(holders) + bytesOf(line);
  }

  private static long bytesOf(Set<Fetch> some) {
    return some.stream().mapToLong(fetch -> fetch.turn.range().length()).sum();
  }
}
