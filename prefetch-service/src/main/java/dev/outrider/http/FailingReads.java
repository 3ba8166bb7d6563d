package dev.outrider.http;

import dev.outrider.collections.LruMap;
import dev.outrider.format.PartitionId;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** The reads that have failed lately, by partition and cause. It runs on the loop. */
public final class FailingReads {
  /** A plugin whose read was refused asks the sidecar again after ten seconds. */
  static final Duration SHOWN_FOR = Duration.ofSeconds(30);

  /** When the store is down, all partitions fail alike, and some stand for the rest. */
  private static final int MAX_ROWS = 200;

  private record Key(PartitionId partition, String cause) {}

  private record Row(long count, long firstNanos, long lastNanos, String message) {}

  private final LongSupplier nanoTime;

  /** In order of their last failure. */
  private final Map<Key, Row> rows = new LruMap<>(MAX_ROWS);

  public FailingReads(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  public void add(PartitionId partition, String cause, String message) {
    long now = expire();
    rows.merge(
        new Key(partition, cause),
        new Row(1, now, now, message),
        (before, one) -> new Row(before.count() + 1, before.firstNanos(), now, message));
  }

  private long expire() {
    long now = nanoTime.getAsLong();
    for (Iterator<Row> oldest = rows.values().iterator();
        oldest.hasNext() && now - oldest.next().lastNanos() >= SHOWN_FOR.toNanos(); ) {
      oldest.remove();
    }
    return now;
  }

  JsonArray toJson() {
    long now = expire();
    JsonArray all = new JsonArray();
    rows.forEach(
        (key, row) ->
            all.add(
                new JsonObject()
                    .put("log", key.partition().toString())
                    .put("error", key.cause())
                    .put("message", row.message())
                    .put("count", row.count())
                    .put("firstMillisAgo", TimeUnit.NANOSECONDS.toMillis(now - row.firstNanos()))
                    .put("lastMillisAgo", TimeUnit.NANOSECONDS.toMillis(now - row.lastNanos()))));
    return all;
  }
}
