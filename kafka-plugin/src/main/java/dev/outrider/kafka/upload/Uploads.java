package dev.outrider.kafka.upload;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.kafka.PluginSettings;
import dev.outrider.kafka.read.EngineSetup;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectWriter;
import io.github.bucket4j.BlockingBucket;
import io.github.bucket4j.Bucket;
import java.io.InterruptedIOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Starts uploads and makes deletes, with the deadlines and the rate limit that they all share. */
final class Uploads {
  final ObjectWriter writer;
  final BlockingCalls writes;
  final BlockingCalls deletes;
  private final @Nullable BlockingBucket rate;

  Uploads(ObjectWriter writer, PluginSettings settings) {
    this.writer = writer;
    // An upload gets longer, as it only has to get done.
    this.writes = calls(settings, Duration.ofMinutes(5), Duration.ofMinutes(1));
    this.deletes = calls(settings, EngineSetup.CALL_TIMEOUT, EngineSetup.ATTEMPT_TIMEOUT);
    this.rate =
        settings.isSet(PluginSettings.UPLOAD_RATE)
            ? rateOf(settings.get(PluginSettings.UPLOAD_RATE))
            : null;
  }

  private static BlockingCalls calls(PluginSettings settings, Duration call, Duration attempt) {
    return new BlockingCalls(
        requireNonNullElse(settings.find(PluginSettings.CALL_TIMEOUT), call),
        requireNonNullElse(settings.find(PluginSettings.ATTEMPT_TIMEOUT), attempt));
  }

  /** With a burst of one second. The library takes no more than a byte per nanosecond. */
  private static BlockingBucket rateOf(int bytesPerSecond) {
    int rate = Math.min(bytesPerSecond, 1_000_000_000);
    return Bucket.builder()
        .withNanosecondPrecision()
        .addLimit(limit -> limit.capacity(rate).refillGreedy(rate, Duration.ofSeconds(1)))
        .build()
        .asBlocking();
  }

  /** Starts an object, which replaces any other of that key once it is completed. */
  Upload start(String key) {
    return new Upload(this, key);
  }

  /** Waits until the rate limit allows so many more bytes. */
  void pace(int length) throws InterruptedIOException {
    try {
      if (rate != null && length > 0) {
        rate.consume(length);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the upload rate limit");
    }
  }

  /**
   * Deletes an object, if there is one. Kafka 3.9 does that on a thread that it has interrupted.
   */
  void delete(String key) throws InterruptedIOException {
    deletes.cleanUp(key, () -> writer.delete(key));
  }
}
