package dev.outrider.disk;

import dev.outrider.buffers.Cursor;
import dev.outrider.download.KeptRanges;
import dev.outrider.download.Slots;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Priority;
import dev.outrider.store.RangeSink;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fills a download from the blocks that have any of its bytes. */
final class BlockRead implements KeptRanges.Fill {
  /** A reader that has waited this long for the disk is served by the store instead. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** A block's part of the download. */
  private record Part(Block block, long from, RangeSink sink) {}

  private final Reads reads;
  private final Disk disk;
  private final Block.Source source;
  private final String object;
  private final long position;
  private final List<ByteBuffer> views;
  private final int length;
  private final Slots.Ticket ticket;
  private final CompletableFuture<List<KeptRanges.Filled>> done = new CompletableFuture<>();
  private final List<Part> parts = new ArrayList<>();
  private @Nullable Cancellable patience;
  private boolean isRunning;
  private boolean isOver;

  BlockRead(
      Reads reads,
      Block.Source source,
      String object,
      long position,
      List<ByteBuffer> views,
      int length) {
    this.reads = reads;
    this.disk = reads.disk;
    this.source = source;
    this.object = object;
    this.position = position;
    this.views = views;
    this.length = length;
    this.ticket = reads.slots.ticket(1);
  }

  void begin() {
    Blocks known = reads.writer.known();
    boolean mayHit =
        known == null
            ? !reads.writer.isDoubted(source.segment())
            : !known.within(source, position, position + length).isEmpty();
    if (mayHit && reads.isAvailable()) {
      ticket.enter(Priority.PREFETCH, this::start);
    } else {
      finish();
    }
  }

  private void start() {
    Blocks known = reads.writer.known();
    if (!reads.isAvailable()) {
      finish();
    } else if (known != null) {
      read(known.within(source, position, position + length));
    } else {
      run(
          () ->
              disk.folder.list(
                  source.segment(),
                  block ->
                      block.source.equals(source)
                          && block.from < position + length
                          && block.to > position),
          listed -> read(reads.writer.isDoubted(source.segment()) ? List.of() : listed));
    }
  }

  private void read(List<Block> blocks) {
    long end = position;
    for (Block block : blocks.stream().sorted(Comparator.comparingLong(one -> one.from)).toList()) {
      long from = Math.max(end, block.from);
      long to = Math.min(block.to, position + length);
      if (block.usedMillis >= disk.expiredMillis() && from < to) {
        RangeSink sink = new RangeSink(views, (int) (from - position), (int) (to - position));
        parts.add(new Part(block, from, sink));
        end = to;
        if (block.unwritten != null) {
          Cursor.of(block.unwritten.views(), from - block.from, to - block.from)
              .forNext(sink.length(), sink::write);
        }
      }
    }
    if (parts.isEmpty()) {
      finish();
      return;
    }
    // Even if these are none, since a download must not end inside the call that starts it.
    List<Part> all = unfinished().toList();
    long nowMillis = disk.nowMillis();
    run(
        () -> {
          List<Block> damaged = new ArrayList<>();
          for (Part part : all) {
            if (disk.folder.read(object, part.block(), part.from(), part.sink())) {
              disk.folder.touch(part.block(), nowMillis);
            } else {
              damaged.add(part.block());
            }
          }
          return damaged;
        },
        damaged -> {
          damaged.forEach(reads.writer::delete);
          finish();
        });
  }

  private <T> void run(Disk.Task<T> task, Consumer<T> then) {
    isRunning = true;
    Futures.then(
        disk.run(task).whenComplete((value, failure) -> returned()),
        value -> {
          if (!isOver) {
            then.accept(value);
          }
        },
        failure -> {
          // A file that cannot be read would otherwise fail every later read of its range.
          unfinished().limit(1).forEach(part -> reads.writer.delete(part.block()));
          reads.failed("cannot be read (" + failure + ")");
          finish();
        });
  }

  private Stream<Part> unfinished() {
    return parts.stream().filter(part -> part.sink().written() < part.sink().length());
  }

  private void returned() {
    isRunning = false;
    if (isOver) {
      ticket.close();
    }
  }

  @Override
  public void promote() {
    if (!isOver && patience == null) {
      patience =
          disk.loop.schedule(
              PATIENCE,
              () -> {
                if (isRunning) {
                  // Its file may be what hangs.
                  unfinished().forEach(part -> reads.writer.delete(part.block()));
                }
                reads.failed("has kept a reader waiting for " + PATIENCE.toSeconds() + " s");
                finish();
              });
      ticket.promote();
    }
  }

  /** Completes with what has been written so far, all of which has passed its check. */
  void finish() {
    if (isOver) {
      return;
    }
    cancel();
    Blocks known = reads.writer.known();
    List<KeptRanges.Filled> filled = new ArrayList<>();
    for (Part part : parts) {
      int bytes = part.sink().written();
      if (bytes > 0) {
        filled.add(new KeptRanges.Filled(part.from(), part.from() + bytes));
        reads.hitBytes += bytes;
        if (known != null) {
          known.used(part.block(), disk.nowMillis());
        }
      }
    }
    done.complete(filled);
  }

  @Override
  public void cancel() {
    isOver = true;
    reads.open.remove(this);
    parts.forEach(part -> part.sink().seal());
    if (patience != null) {
      patience.cancel();
    }
    // A thread that hangs keeps its slot, so that no more of them can pile up.
    if (!isRunning) {
      ticket.close();
    }
  }

  @Override
  public CompletableFuture<List<KeptRanges.Filled>> done() {
    return done;
  }
}
