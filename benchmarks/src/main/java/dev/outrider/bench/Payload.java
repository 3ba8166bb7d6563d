package dev.outrider.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * What records hold. Each value is a window into a pool of bytes, at a place that follows from its
 * partition and offset, which makes checking one as cheap as comparing it.
 */
enum Payload {
  /** Random bytes, which the plugin stores as they are. */
  NOISE,

  /** The same, which the plugin stores encrypted. */
  ENCRYPTED,

  /** JSON documents, which the plugin stores compressed. zstd shrinks them about 3 to 1. */
  JSON;

  static final int RECORD_BYTES = 1024;

  /**
   * About twice what the plugin compresses at a time, so that zstd never sees a document twice. A
   * prime, so that no size of a chunk or a segment is a multiple of it.
   */
  private static final int DOCUMENTS = 8191;

  private static final List<String> EVENTS = List.of("viewed", "added", "removed", "ordered");
  private static final List<String> COUNTRIES = List.of("BR", "DE", "FI", "IN", "JP", "NG", "US");
  private static final byte[] NOISE_POOL = noise();
  private static final byte[] JSON_POOL = documents();

  byte[] value(int partition, long offset) {
    int start = startOf(partition, offset);
    return Arrays.copyOfRange(pool(), start, start + RECORD_BYTES);
  }

  boolean matches(byte[] value, int partition, long offset) {
    int start = startOf(partition, offset);
    return Arrays.equals(value, 0, value.length, pool(), start, start + RECORD_BYTES);
  }

  boolean isStoredCompressed() {
    return this == JSON;
  }

  private byte[] pool() {
    return this == JSON ? JSON_POOL : NOISE_POOL;
  }

  private int startOf(int partition, long offset) {
    // A large prime step visits every start before any comes again.
    long step = (offset + ((long) partition << 32)) * 2_654_435_761L;
    return this == JSON
        ? Math.floorMod(offset + 1021L * partition, DOCUMENTS) * RECORD_BYTES
        : Math.floorMod(step, NOISE_POOL.length - RECORD_BYTES);
  }

  private static byte[] noise() {
    byte[] noise = new byte[4 << 20];
    new SplittableRandom(1).nextBytes(noise);
    return noise;
  }

  private static byte[] documents() {
    SplittableRandom random = new SplittableRandom(1);
    StringBuilder all = new StringBuilder(DOCUMENTS * RECORD_BYTES);
    for (int i = 0; i < DOCUMENTS; i++) {
      all.append(document(random));
    }
    return all.toString().getBytes(US_ASCII);
  }

  /** Returns a shop's event with as many items as fit, padded with spaces to a record's size. */
  private static String document(SplittableRandom random) {
    StringBuilder json =
        new StringBuilder("{\"id\":\"" + hex(random) + hex(random))
            .append("\",\"session\":\"" + hex(random))
            .append("\",\"event\":\"" + EVENTS.get(random.nextInt(EVENTS.size())))
            .append("\",\"country\":\"" + COUNTRIES.get(random.nextInt(COUNTRIES.size())))
            .append("\",\"items\":[" + item(random));
    String end = "]}";
    for (String item = "," + item(random);
        json.length() + item.length() + end.length() <= RECORD_BYTES;
        item = "," + item(random)) {
      json.append(item);
    }
    json.append(end);
    return json + " ".repeat(RECORD_BYTES - json.length());
  }

  private static String item(SplittableRandom random) {
    return ("{\"product\":\"" + hex(random) + "\",\"offer\":\"" + hex(random) + hex(random))
        + ("\",\"cents\":" + random.nextInt(100_000))
        + (",\"quantity\":" + random.nextInt(1, 10) + "}");
  }

  private static String hex(SplittableRandom random) {
    return Long.toHexString(random.nextLong());
  }
}
