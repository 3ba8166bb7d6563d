package dev.outrider.disk;

import static java.util.Objects.requireNonNull;

import dev.outrider.buffers.Cursor;
import dev.outrider.collections.LruMap;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Changes the folder, one step at a time and in the order in which {@link Blocks} changed. So what
 * makes room is deleted before what needs it is written.
 */
final class Writer {
  private static final Logger LOG = LoggerFactory.getLogger(Writer.class);

  private static final Duration TICK = Duration.ofSeconds(1);

  /** Ticks are counted rather than time, so that a pause of this JVM is not blamed on the disk. */
  private static final int HANG_TICKS = 10;

  private static final int REST_TICKS = 60;

  /** For the cache's own folder and its lock. */
  private static final int OWN_BYTES = 2 * Block.UNIT_BYTES;

  /** What is beyond this is found by its damage, or expires. */
  private static final int MAX_DOUBTED = 10_000;

  private enum State {
    /** Finding out whether the folder is free, and what it holds. */
    OPENING,
    /** Another process owns it. */
    GUEST,
    OWNER,
    /** The disk has failed. */
    RESTING,
    CLOSED
  }

  /** A block to write under the name of its object or, without one, to delete. */
  private record Step(Block block, @Nullable String object) {}

  private final Disk disk;
  private final long limitBytes;

  /** Holds copies, since the engine decrypts in place and must never wait for the disk. */
  private final MemoryBroker memory;

  private final Queue<Step> steps = new ArrayDeque<>();

  /** Segments that were to be deleted when that was not possible. Their files must not be used. */
  private final Set<SegmentName> doubted = Collections.newSetFromMap(new LruMap<>(MAX_DOUBTED));

  private Blocks blocks = new Blocks();
  private State state = State.OPENING;
  private final Cancellable ticker;
  private @Nullable Block writing;
  private boolean isBusy;
  private boolean isScanning;
  private int ticks;
  private long droppedBytes;

  Writer(Disk disk, long budgetBytes, MemoryBroker memory) {
    this.disk = disk;
    this.limitBytes = budgetBytes - OWN_BYTES;
    this.memory = memory;
    ticker = disk.loop.every(TICK, this::tick);
    open();
  }

  /** Returns null unless this process knows what the folder holds. */
  @Nullable Blocks known() {
    return state == State.OWNER ? blocks : null;
  }

  boolean isDoubted(SegmentName segment) {
    return doubted.contains(segment);
  }

  private void open() {
    run(
        () ->
            disk.folder.tryToOwn()
                ? Optional.of(disk.folder.scan())
                : Optional.<List<Block>>empty(),
        found -> {
          if (found.isPresent()) {
            own(found.get());
          } else if (state != State.GUEST) {
            LOG.info(
                "Another process has the disk cache in {}, so this one only reads it", disk.folder);
            become(State.GUEST);
          }
        });
    isScanning = true;
  }

  private void own(List<Block> found) {
    List<Step> waiting = List.copyOf(steps);
    steps.clear();
    state = State.OWNER;
    blocks = new Blocks();
    // A time in the future, from a clock that was wrong, would keep all later blocks from expiring.
    found.forEach(block -> block.usedMillis = Math.min(block.usedMillis, disk.nowMillis()));
    for (Block block :
        found.stream().sorted(Comparator.comparingLong(one -> one.usedMillis)).toList()) {
      if (doubted.contains(block.source.segment()) || !add(block)) {
        steps.add(new Step(block, null));
      }
    }
    doubted.clear();
    trim();
    waiting.forEach(this::enqueue);
  }

  /** Returns false if it overlaps another. */
  private boolean add(Block block) {
    blocks.outdatedBy(block.source).forEach(this::delete);
    boolean isNew = blocks.within(block.source, block.from, block.to).isEmpty();
    if (isNew) {
      blocks.add(block);
    }
    return isNew;
  }

  private void enqueue(Step write) {
    if (add(write.block())) {
      trim();
      steps.add(write);
    } else {
      write.block().releaseBytes();
    }
  }

  private void trim() {
    for (Block next = surplus(); next != null; next = surplus()) {
      delete(next);
    }
  }

  private @Nullable Block surplus() {
    Block expired = blocks.unusedSince(disk.expiredMillis());
    return expired != null ? expired : blocks.beyond(limitBytes, disk.nowMillis());
  }

  /** Copies bytes to write them later, or drops them if the disk is behind. */
  void write(Block.Source source, String object, long position, Cursor bytes) {
    // Small enough that several can wait, and that evicting one leaves most of the cache.
    long maxBlockBytes = Math.max(1, Math.min(memory.capacityBytes(), limitBytes) / 4);
    long origin = position - bytes.position();
    while (bytes.hasRemaining() && state != State.GUEST) {
      long from = origin + bytes.position();
      long to = Math.min(from + maxBlockBytes, origin + bytes.length());
      Block next = blocks.within(source, from, to).stream().findFirst().orElse(null);
      if (next != null && next.from <= from) {
        bytes.seek((int) Math.min(next.to - origin, bytes.length()));
        continue;
      }
      int count = (int) ((next == null ? to : next.from) - from);
      Cursor part = bytes.take(count);
      try (Reservation room =
          state == State.OWNER || state == State.OPENING
              ? memory.tryReserveForPrefetch(count)
              : null) {
        if (room == null) {
          droppedBytes += count;
          continue;
        }
        Lease copy = room.allocate(count);
        Cursor into = new Cursor(copy.views());
        part.forNext(count, into::put);
        long fileBytes = BlockFile.sizeOf(object, source.revision(), from, from + count);
        Step step =
            new Step(new Block(source, from, from + count, fileBytes, disk.nowMillis()), object);
        step.block().unwritten = copy;
        if (state == State.OWNER) {
          enqueue(step);
        } else {
          steps.add(step);
        }
      }
    }
    next();
  }

  void delete(Block block) {
    if (state == State.OWNER && blocks.remove(block)) {
      steps.add(new Step(block, null));
    }
  }

  /** Sees to it that nothing that has been kept of a segment so far is read again. */
  void drop(SegmentName segment) {
    if (state == State.OWNER) {
      blocks.of(segment).forEach(this::delete);
      next();
      return;
    }
    discard(step -> step.block().source.segment().equals(segment));
    doubted.add(segment);
  }

  void next() {
    while (state == State.OWNER && !isBusy && !steps.isEmpty()) {
      Step step = steps.remove();
      Block block = step.block();
      String object = step.object();
      if (object == null) {
        run(
            () -> {
              disk.folder.delete(block);
              return true;
            },
            deleted -> {});
      } else if (!blocks.has(block)) {
        block.releaseBytes();
      } else {
        List<ByteBuffer> views = requireNonNull(block.unwritten).views();
        long nowMillis = disk.nowMillis();
        writing = block;
        run(
            () -> {
              disk.folder.write(object, block, views, nowMillis);
              return true;
            },
            written -> {});
      }
    }
  }

  private <T> void run(Disk.Task<T> task, Consumer<T> onDone) {
    isBusy = true;
    ticks = 0;
    Futures.then(
        disk.run(task).whenComplete((value, failure) -> ended()),
        value -> {
          if (state != State.CLOSED && state != State.RESTING) {
            onDone.accept(value);
            next();
          }
        },
        failure -> fail("cannot be written (" + failure + ")"));
  }

  private void ended() {
    isBusy = false;
    isScanning = false;
    if (writing != null) {
      writing.releaseBytes();
      writing = null;
    }
    if (state == State.CLOSED) {
      release();
    }
  }

  private void fail(String how) {
    if (state != State.CLOSED && state != State.RESTING) {
      disk.failed(how);
      become(State.RESTING);
    }
  }

  private void become(State idle) {
    state = idle;
    ticks = 0;
    steps.stream()
        .filter(step -> step.object() == null)
        .forEach(step -> doubted.add(step.block().source.segment()));
    discard(step -> true);
  }

  private void discard(Predicate<Step> which) {
    // A block that is to be deleted may still be being written, and then keeps its bytes.
    steps.stream()
        .filter(which.and(step -> step.object() != null))
        .forEach(step -> step.block().releaseBytes());
    steps.removeIf(which);
  }

  private void tick() {
    ticks++;
    if (isBusy) {
      if (ticks > (isScanning ? REST_TICKS : HANG_TICKS)) {
        fail("has not answered for " + (ticks - 1) + " s");
      }
    } else if (state == State.OWNER) {
      trim();
      next();
    } else if (state == State.GUEST || ticks > REST_TICKS) {
      state = state == State.GUEST ? state : State.OPENING;
      blocks = new Blocks();
      open();
    }
  }

  long usedBytes() {
    return blocks.usedBytes();
  }

  long droppedBytes() {
    return droppedBytes;
  }

  long memoryBytes() {
    return memory.usedBytes();
  }

  void close() {
    ticker.cancel();
    become(State.CLOSED);
    memory.close();
    if (!isBusy) {
      release();
    }
  }

  private void release() {
    Futures.speculate(
        disk.run(
            () -> {
              disk.folder.release();
              return true;
            }));
  }
}
