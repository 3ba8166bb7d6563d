package dev.outrider.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.BatchVerifier.Verified;
import dev.outrider.format.Boundary;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.CustomFields;
import dev.outrider.format.Footer;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.testkit.SyntheticSegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * Entry points for Jazzer. A parser may refuse its input in its own way; any other exception, or a
 * wrong value, is a finding.
 */
public final class FuzzTargets {
  static final SegmentKey KEY =
      new SegmentKey(new PartitionId("t", "A".repeat(22), 0), 0, "AAAAAAAAAAEAAAAAAAAAAA");
  static final SyntheticSegment SEGMENT =
      new SyntheticSegment(KEY.partition().toString(), 0, 0)
          .append(2, 2, 10)
          .skip(3)
          .append(2, 1, 10);
  static final byte[] MANIFEST = SEGMENT.objects().get(SEGMENT.key(".rsm-manifest"));

  private static final Manifest PARSED = Manifest.parse(KEY, MANIFEST, KeyRing.EMPTY);
  private static final String TARGET = System.getProperty("fuzz.target", "");

  private FuzzTargets() {}

  public static void fuzzerTestOneInput(byte[] input) {
    try {
      switch (TARGET) {
        case "keys" -> key(new String(input, UTF_8));
        case "manifest" -> manifest(input);
        case "chunk-index" -> chunkIndex(input);
        case "indexes" -> indexes(input);
        case "batches" -> batches(input);
        case "range" -> range(new String(input, ISO_8859_1));
        case "custom-metadata" ->
            check(
                CustomFields.parse(CustomFields.parse(input).encode())
                    .equals(CustomFields.parse(input)));
        default -> throw new IllegalArgumentException(TARGET);
      }
    } catch (CorruptException | UnsupportedSegmentException refused) {
      // As it should.
    } catch (ApiError refused) {
      check(refused.status() == 400);
    }
  }

  private static void key(String key) {
    BucketLayout layout = new BucketLayout("p/");
    BucketLayout.SegmentObject object = layout.parse(key);
    String prefix = BucketLayout.prefixOf(key);
    check(prefix == null || key.startsWith(prefix));
    check(
        object == null
            || (layout.key(object.segment(), object.kind()).equals(key)
                && key.split("/").length == 4));
  }

  private static void manifest(byte[] json) {
    Manifest manifest = Manifest.parse(KEY, json, KeyRing.EMPTY);
    check(manifest.chunks().stored(new ByteRange(0, manifest.segmentBytes())).to() >= 0);
    check(
        Arrays.equals(
            Manifest.parse(KEY, manifest.toJson(), KeyRing.EMPTY).toJson(), manifest.toJson()));
  }

  /** Both as a frame and as its content, which a fuzzer would seldom get through zstd to. */
  private static void chunkIndex(byte[] input) {
    boolean isFrame = input.length > 0 && input[0] == 0x28;
    String pieces =
        "\"variable\",\"originalChunkSize\":100,\"originalFileSize\":250,\"transformedChunks\":\""
            + Base64.getEncoder().encodeToString(isFrame ? input : Zstd.compress(input))
            + "\"";
    manifest(
        new String(MANIFEST, UTF_8)
            .replace("false", "true")
            .replaceFirst("\"fixed\"[^}]*", pieces)
            .getBytes(UTF_8));
  }

  private static void indexes(byte[] file) {
    Map<IndexKind, ByteRange> ranges = new EnumMap<>(IndexKind.class);
    for (IndexKind kind : IndexKind.values()) {
      ranges.put(
          kind,
          new ByteRange(
              0, kind == IndexKind.OFFSET && file.length > 0 && file[0] == '0' ? 0 : file.length));
    }
    Footer footer = new Footer(new Manifest(PARSED.info(), PARSED.chunks(), ranges, null), file);
    for (long target : new long[] {0, 1, 7, 100, 300, Long.MAX_VALUE}) {
      Boundary byOffset = footer.offsetIndex().beforeOffset(target);
      check(
          byOffset.nextOffset() <= target
              && byOffset.position() >= 0
              && byOffset.position() < PARSED.segmentBytes());
      check(footer.offsetIndex().beforePosition(target).position() <= target);
      long byTime = footer.offsetBefore(target, offset -> target - 1);
      check(byTime >= 0 && byTime <= PARSED.info().endOffset());
    }
    var unused = footer.leaderEpochs();
  }

  /** Kafka's own reader must agree with whatever is accepted. */
  private static void batches(byte[] input) {
    ByteBuffer whole = ByteBuffer.wrap(input);
    int half = input.length / 2;
    for (Boundary start : List.of(PARSED.start(), new Boundary(0, 3, true))) {
      Verified verified =
          BatchVerifier.verifyInSteps(
                  PARSED,
                  start,
                  new BatchBytes(
                      List.of(whole.slice(0, half), whole.slice(half, input.length - half))),
                  Long.MAX_VALUE,
                  Integer.MAX_VALUE,
                  BatchVerifier.TRUSTING)
              .get(0);
      MemoryRecords accepted =
          MemoryRecords.readableRecords(whole.slice(0, (int) verified.end().position()));
      long last = -1;
      for (RecordBatch batch : accepted.batches()) {
        check(
            batch.isValid()
                && batch.lastOffset() > last
                && batch.lastOffset() <= PARSED.info().endOffset());
        last = batch.lastOffset();
      }
      check(accepted.validBytes() == verified.end().position());
    }
  }

  private static void range(String header) {
    ByteRange range = Parameters.range(header);
    check(
        range.from() < range.to()
            && range.from()
                == Long.parseLong(header.substring(header.indexOf('=') + 1, header.indexOf('-'))));
  }

  private static void check(boolean condition) {
    if (!condition) {
      throw new AssertionError("a wrong value was accepted");
    }
  }
}
