package dev.outrider.kafka.upload;

import dev.outrider.kafka.PluginSettings;
import dev.outrider.setup.Setting;
import java.io.InterruptedIOException;
import java.util.concurrent.Semaphore;

/** The heap that all uploads have together. One that finds no room waits its turn. */
final class UploadMemory {
  /** Ten uploads, which is the broker's default, with parts of 25 MiB in its default 1 GiB. */
  private static final int HEAP_SHARE = 4;

  /** While a chunk is read it is held twice, and then beside its compressed form and a copy. */
  private static final int COPIES_OF_A_CHUNK = 3;

  /** Room for one upload, until it is closed. */
  interface Room extends AutoCloseable {
    @Override
    void close();
  }

  private final Semaphore turns;

  /** Throws {@link org.apache.kafka.common.config.ConfigException} if not even one would fit. */
  UploadMemory(PluginSettings settings, int partBytes, long heapBytes) {
    boolean transforms =
        settings.get(PluginSettings.COMPRESSION) || settings.get(PluginSettings.ENCRYPTION);
    long chunkBytes =
        transforms ? (long) COPIES_OF_A_CHUNK * settings.get(PluginSettings.CHUNK_SIZE) : 0;
    long eachBytes = partBytes + chunkBytes;
    if (eachBytes > heapBytes / 2) {
      Setting<Integer> part = settings.store().backend().partBytes();
      throw settings.invalid(
          part == null || chunkBytes > partBytes ? PluginSettings.CHUNK_SIZE : part,
          "makes an upload need %d MiB, over half of the broker's heap of %d; lower it, or raise -Xmx"
              .formatted(eachBytes >> 20, heapBytes >> 20));
    }
    long atOnce = heapBytes / HEAP_SHARE / eachBytes;
    turns = new Semaphore((int) Math.max(1, Math.min(Integer.MAX_VALUE, atOnce)), true);
  }

  Room await() throws InterruptedIOException {
    try {
      turns.acquire();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for other uploads to end");
    }
    return turns::release;
  }
}
