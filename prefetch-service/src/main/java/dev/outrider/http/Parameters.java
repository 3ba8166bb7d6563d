package dev.outrider.http;

import dev.outrider.engine.BrokerFetch;
import dev.outrider.engine.Deadline;
import dev.outrider.engine.FetchRequest;
import dev.outrider.format.ByteRange;
import dev.outrider.format.IndexKind;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses what a request asks for, and refuses anything doubtful by name. */
final class Parameters {
  private static final long DEFAULT_MAX_BYTES = 1 << 20;
  private static final String DEADLINE = "Outrider-Deadline-Ms";
  private static final List<String> FETCH =
      List.of("offset", "maxBytes", "lastFetchedEpoch", "onGap");
  private static final Pattern RANGE = Pattern.compile("(?i)bytes=(\\d{1,19})-(\\d{1,19})?");

  private static final String BROKER_FETCH = "Outrider-Fetch";
  private static final Pattern READER_AND_RANGE = Pattern.compile("(\\d+) (\\d+)-(\\d+)");

  private Parameters() {}

  static PartitionId partition(String path) {
    PartitionId partition = PartitionId.parse(path);
    if (partition == null) {
      throw ApiError.badRequest(
          "log: expected {topic}-{topicId}/{partition} with a 22-character id, got " + path);
    }
    return partition;
  }

  static SegmentKey segment(PartitionId partition, String name) {
    SegmentKey segment = SegmentKey.parse(partition, name);
    if (segment == null) {
      throw ApiError.badRequest(
          "segment: expected {startOffset}-{segmentId} with 20 digits and a 22-character id, got "
              + name);
    }
    return segment;
  }

  static IndexKind index(String name) {
    for (IndexKind kind : IndexKind.values()) {
      if (kind.routeName().equals(name)) {
        return kind;
      }
    }
    List<String> names = Arrays.stream(IndexKind.values()).map(IndexKind::routeName).toList();
    throw ApiError.badRequest("index: expected one of " + names + ", got " + name);
  }

  static ByteRange range(@Nullable String header) {
    Matcher range = RANGE.matcher(header == null ? "" : header);
    if (!range.matches()) {
      throw ApiError.badRequest("Range: expected one range, as bytes=FIRST-LAST or bytes=FIRST-");
    }
    long first = number("Range", range.group(1), 0, Integer.MAX_VALUE);
    long last =
        range.group(2) == null
            ? Long.MAX_VALUE
            : number("Range", range.group(2), first, Long.MAX_VALUE);
    return new ByteRange(first, Math.min(last, Integer.MAX_VALUE) + 1);
  }

  static boolean isLone(@Nullable String readAhead) {
    if (readAhead != null && !readAhead.matches("(?i)on|off")) {
      throw ApiError.badRequest("Outrider-Read-Ahead: expected on or off");
    }
    return "off".equalsIgnoreCase(readAhead);
  }

  /**
   * Returns the fetch that a read from a position is a part of; null if the caller does not say.
   */
  static @Nullable BrokerFetch brokerFetch(HttpServerRequest request, long position) {
    String header = request.getHeader(BROKER_FETCH);
    if (header == null) {
      return null;
    }
    Matcher fetch = READER_AND_RANGE.matcher(header);
    if (!fetch.matches()) {
      throw ApiError.badRequest(BROKER_FETCH + ": expected READER FIRST-LAST");
    }
    long first = number(BROKER_FETCH, fetch.group(2), 0, position);
    return new BrokerFetch(
        number(BROKER_FETCH, fetch.group(1), 0, Long.MAX_VALUE),
        first,
        number(BROKER_FETCH, fetch.group(3), first, Long.MAX_VALUE - 1) + 1);
  }

  /** Returns how long the caller will wait for its answer; null if it does not say. */
  static @Nullable Deadline deadline(HttpServerRequest request) {
    String millis = request.getHeader(DEADLINE);
    return millis == null
        ? null
        : new Deadline(
            Duration.ofMillis(number(DEADLINE, millis, 1, Integer.MAX_VALUE)),
            DEADLINE + ", which is 4/5 of a broker's sidecar.timeout.ms");
  }

  static FetchRequest fetch(PartitionId partition, HttpServerRequest request) {
    MultiMap query;
    try {
      query = request.params();
    } catch (IllegalArgumentException e) {
      throw ApiError.badRequest("query: expected URL-encoded NAME=VALUE pairs");
    }
    for (String name : query.names()) {
      if (!FETCH.contains(name) || query.getAll(name).size() > 1) {
        throw ApiError.badRequest(
            name + ": expected each of " + FETCH + " at most once, and no other");
      }
    }
    String onGap = Objects.requireNonNullElse(query.get("onGap"), "fail");
    if (!onGap.equals("fail") && !onGap.equals("skip")) {
      throw ApiError.badRequest("onGap: expected fail or skip, got " + onGap);
    }
    String maxBytes = query.get("maxBytes");
    String epoch = query.get("lastFetchedEpoch");
    return new FetchRequest(
        partition,
        number("offset", query.get("offset"), 0, Long.MAX_VALUE),
        maxBytes == null ? DEFAULT_MAX_BYTES : number("maxBytes", maxBytes, 1, Long.MAX_VALUE),
        epoch == null
            ? LeaderEpochs.NONE
            : (int) number("lastFetchedEpoch", epoch, LeaderEpochs.NONE, Integer.MAX_VALUE),
        onGap.equals("skip"));
  }

  private static long number(String name, @Nullable String text, long min, long max) {
    try {
      long value = Long.parseLong(text == null ? "" : text);
      if (value >= min && value <= max) {
        return value;
      }
    } catch (NumberFormatException e) {
      // Refused below, like a number out of range.
    }
    String range = max == Long.MAX_VALUE ? min + " or more" : min + " to " + max;
    throw ApiError.badRequest(
        name + ": expected a whole number, " + range + ", got " + (text == null ? "none" : text));
  }
}
