package dev.outrider.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.turbo.TurboFilter;
import ch.qos.logback.core.spi.FilterReply;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;

/**
 * Lets each kind of message through once in ten seconds, because readers retry a failure at once.
 */
final class RepeatLimit extends TurboFilter {
  private static final long INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();
  private static final String LEFT_OUT = "Left out {} messages like the next";

  private static final class Kind {
    long nextNanos;
    long leftOut;
  }

  private final LongSupplier nanoTime;
  private final Map<String, Kind> kinds = new HashMap<>();

  RepeatLimit(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  @Override
  public FilterReply decide(
      @Nullable Marker marker,
      Logger logger,
      Level level,
      @Nullable String format,
      Object @Nullable [] arguments,
      @Nullable Throwable failure) {
    if (format == null
        || format.equals(LEFT_OUT)
        // A trace with lines left out would be of no use.
        || !level.isGreaterOrEqual(Level.INFO)
        || !level.isGreaterOrEqual(logger.getEffectiveLevel())) {
      return FilterReply.NEUTRAL;
    }
    // Libraries put details into the format itself, so all of one's class count as one kind.
    long leftOut =
        admit(logger.getName() + (logger.getName().startsWith("dev.outrider.") ? format : level));
    if (leftOut > 0) {
      logger.warn(LEFT_OUT, leftOut);
    }
    return leftOut < 0 ? FilterReply.DENY : FilterReply.NEUTRAL;
  }

  /** Returns how many were left out before this one, or -1 to leave it out too. */
  private synchronized long admit(String name) {
    long now = nanoTime.getAsLong();
    Kind last = kinds.get(name);
    if (last != null && now - last.nextNanos < 0) {
      last.leftOut++;
      return -1;
    }
    Kind next = new Kind();
    next.nextNanos = now + INTERVAL_NANOS;
    kinds.put(name, next);
    return last == null ? 0 : last.leftOut;
  }
}
