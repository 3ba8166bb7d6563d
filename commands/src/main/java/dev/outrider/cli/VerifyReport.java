package dev.outrider.cli;

import dev.outrider.format.Damage;
import dev.outrider.http.DamageJson;
import dev.outrider.inspect.Finding;
import dev.outrider.inspect.KeyCounts;
import dev.outrider.inspect.Leftover;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prints what {@code verify} finds, as text or JSON: all findings, then all leftovers, then the
 * summary. Each is printed at once and only counted, because there can be millions. A failure to
 * print is an {@link UncheckedIOException}.
 */
final class VerifyReport implements Leftover.Sink {
  /**
   * What only the end of a run can say.
   *
   * @param uploadsChecked whether the store listed its unfinished uploads
   * @param topicsChecked whether a cluster answered for every topic
   * @param comparedRecords how many of another topic's records were found in this one; null if none
   *     was named
   */
  record Summary(
      boolean readable,
      boolean empty,
      boolean deep,
      int logs,
      long segments,
      boolean uploadsChecked,
      boolean topicsChecked,
      KeyCounts keys,
      @Nullable Long comparedRecords) {}

  private static final String FINDINGS_BEGIN = "{\"findings\":[";

  private final Console console;
  private final boolean json;
  private final Map<Leftover.Kind, LongSummaryStatistics> sizes =
      new EnumMap<>(Leftover.Kind.class);
  private final List<String> notices = new ArrayList<>();
  private long findings;
  private long unreadable;
  private long unfinished;
  private long notCopied;

  VerifyReport(Console console, boolean json) {
    this.console = console;
    this.json = json;
  }

  long unreadable() {
    return unreadable;
  }

  long unfinished() {
    return unfinished;
  }

  void finding(Finding finding) {
    if (json) {
      print((findings == 0 ? FINDINGS_BEGIN : ",") + describe(finding).encode());
    } else {
      Object subject = finding.segment() == null ? finding.partition() : finding.segment();
      printLine(finding.kind().label() + ": " + subject + ": " + finding.detail());
    }
    findings++;
    notCopied += finding.kind() == Finding.Kind.NOT_COPIED ? 1 : 0;
    unreadable += finding.kind().isUnreadable() ? 1 : 0;
    unfinished += finding.kind() == Finding.Kind.UNFINISHED ? 1 : 0;
  }

  private static JsonObject describe(Finding finding) {
    JsonObject described =
        BucketCommand.jsonOf(finding.partition())
            .put("segment", finding.segment() == null ? null : finding.segment().name())
            .put("kind", finding.kind().label())
            .put("unreadable", finding.kind().isUnreadable())
            .put("detail", finding.detail());
    Damage damage = finding.damage();
    return damage == null ? described : described.mergeIn(DamageJson.of(damage));
  }

  @Override
  public void leftover(Leftover leftover) {
    Long bytes = leftover.sizeBytes();
    Duration age = ageOf(leftover.since());
    if (json) {
      JsonObject described =
          new JsonObject()
              .put("kind", leftover.kind().label())
              .put("key", leftover.key())
              .put("bytes", bytes)
              .put("ageSeconds", age == null ? null : age.toSeconds())
              .put("uploadId", leftover.uploadId())
              .put("detail", leftover.detail());
      print((sizes.isEmpty() ? leftoversBegin() : ",") + described.encode());
    } else {
      printLine(
          "%s: %s: %s, %s: %s"
              .formatted(
                  leftover.kind().label(),
                  leftover.key(),
                  bytes == null ? "size unknown" : Units.size(bytes),
                  age == null ? "age unknown" : Units.age(age) + " old",
                  leftover.detail()));
    }
    sizes
        .computeIfAbsent(leftover.kind(), kind -> new LongSummaryStatistics())
        .accept(bytes == null ? 0 : bytes);
  }

  /** The store's clock may be ahead of this machine's. */
  private static @Nullable Duration ageOf(@Nullable Instant since) {
    Instant now = Instant.now();
    return since == null ? null : Duration.between(since.isAfter(now) ? now : since, now);
  }

  private String leftoversBegin() {
    return (findings == 0 ? FINDINGS_BEGIN : "") + "],\"leftovers\":[";
  }

  @Override
  public void notice(String text) {
    notices.add(text);
  }

  void end(Summary summary) {
    if (json) {
      String rest =
          new JsonObject()
              .put("leftoverBytes", sizes.values().stream().mapToLong(it -> it.getSum()).sum())
              .put("uploadsChecked", summary.uploadsChecked())
              .put("topicsChecked", summary.topicsChecked())
              .put("notices", new JsonArray(notices))
              .put("readable", summary.readable())
              .put("empty", summary.empty())
              .put("deep", summary.deep())
              .put("logs", summary.logs())
              .put("segments", summary.segments())
              .put("segmentsByKey", summary.keys().toJson())
              .put("comparedRecords", summary.comparedRecords())
              .encode();
      print((sizes.isEmpty() ? leftoversBegin() : "") + "]," + rest.substring(1) + "\n");
      return;
    }
    notices.forEach(text -> printLine("notice: " + text));
    summary.keys().sentence().ifPresent(this::printLine);
    if (summary.comparedRecords() != null) {
      printLine(
          "Records of the other topic that this one holds: %d, which is %s."
              .formatted(summary.comparedRecords(), notCopied == 0 ? "all" : "not all"));
    }
    if (!sizes.isEmpty()) {
      printLine(
          sizes.entrySet().stream()
              .map(kind -> kind.getKey().label() + " " + countAndSize(kind.getValue()))
              .collect(Collectors.joining(", ", "Leftovers: ", ". Nothing was deleted.")));
    }
    printLine(
        "Partitions: %d. Segments: %d. Findings: %d, of which unreadable: %d.%s%s"
            .formatted(
                summary.logs(),
                summary.segments(),
                findings,
                unreadable,
                sizes.isEmpty() ? " No leftovers were found." : "",
                summary.deep() ? "" : " Records were not checked; --deep does that."));
  }

  private static String countAndSize(LongSummaryStatistics sizes) {
    return sizes.getCount() + " (" + Units.size(sizes.getSum()) + ")";
  }

  private void printLine(String line) {
    print(Escapes.line(line) + "\n");
  }

  private void print(String text) {
    try {
      console.report(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
