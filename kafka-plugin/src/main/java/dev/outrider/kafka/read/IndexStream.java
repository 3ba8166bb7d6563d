package dev.outrider.kafka.read;

import dev.outrider.loop.Cancellable;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * An index on its way from the engine's pages to the broker's disk. It comes to the heap one range
 * at a time, because a broker's ten reader threads may each be loading one of any size.
 */
final class IndexStream extends InputStream {
  private static final int RANGE_BYTES = 4 << 20;

  /** The pages go back to the budget if the broker takes no range for this long. */
  private static final Duration PATIENCE = EarlyIndexes.LIFETIME.multipliedBy(2);

  private final EventLoop loop;
  private final EngineSetup setup;

  // These belong to the loop.
  private final Lease pages;
  private final Set<Lease> held;

  private Cancellable timer = Cancellable.NOTHING;

  // These belong to the reader.
  private BuffersStream range;
  private int leftBytes;

  /** Runs on the loop. The pages stay in {@code held} until they have been given back. */
  IndexStream(Lease pages, EventLoop loop, Set<Lease> held, EngineSetup setup) {
    this.pages = pages;
    this.loop = loop;
    this.held = held;
    this.setup = setup;
    this.leftBytes = pages.length();
    held.add(pages);
    this.range = copyRange(0);
  }

  private BuffersStream copyRange(int from) {
    if (!held.contains(pages)) {
      throw new CompletionException(
          new IOException("the index was left unread for " + PATIENCE.toSeconds() + " s"));
    }
    timer.cancel();
    timer = loop.schedule(PATIENCE, this::giveBack);
    int end = from + Math.min(RANGE_BYTES, pages.length() - from);
    List<ByteBuffer> blocks;
    try (Lease part = pages.slice(from, end)) {
      blocks = Blocks.copyOf(part.views());
    }

    if (end == pages.length()) {
      giveBack();
    }
    return new BuffersStream(blocks).onClose(() -> Blocks.give(blocks));
  }

  private void giveBack() {
    timer.cancel();
    held.remove(pages);
    pages.close();
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (range.available() == 0 && leftBytes > 0) {
      range.close();
      int from = pages.length() - leftBytes;
      range =
          EngineAnswers.await(CompletableFuture.supplyAsync(() -> copyRange(from), loop), setup);
    }
    int count = range.read(into, offset, length);
    leftBytes -= Math.max(0, count);
    return count;
  }

  @Override
  public int available() {
    return leftBytes;
  }

  @Override
  public void close() {
    boolean holdsPages = leftBytes > range.available();
    leftBytes = 0;
    range.close();
    if (holdsPages) {
      loop.execute(this::giveBack);
    }
  }
}
