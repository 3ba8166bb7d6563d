package dev.outrider.kafka;

import dev.outrider.format.BatchBytes;
import dev.outrider.format.BatchVerifier;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Footer;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PieceDecoder;
import dev.outrider.format.UnsupportedSegmentException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkException;

/** Reads straight from S3, with the same checks as the sidecar but without reading ahead. */
final class DirectSource implements SegmentSource {
  /** The broker keeps indexes on its disk, so footers are only needed while a segment is read. */
  private static final long FOOTER_CACHE_BYTES = 32 << 20;

  /** Kafka's offset and timestamp indexes have at most 10 MiB each by default. */
  private static final long MAX_INDEXES_BYTES = 128 << 20;

  /** Bounds the heap when the offset index has no entry near a position. */
  private static final int MAX_STEP_BYTES = 8 << 20;

  private final S3Bucket bucket;
  private final KeyRing keys;
  private final PluginStats stats;
  private final Map<StoredSegment, Footer> footers = new LinkedHashMap<>(16, 0.75f, true);
  private long footerBytes;

  DirectSource(S3Bucket bucket, KeyRing keys, PluginStats stats) {
    this.bucket = bucket;
    this.keys = keys;
    this.stats = stats;
  }

  @Override
  public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
    long position = ask.position();
    int wantedBytes = ask.bytes();
    stats.directReads.increment();
    Footer footer = footer(segment);
    if (position >= footer.manifest().segmentBytes()) {
      throw new EOFException(segment + " has only " + footer.manifest().segmentBytes() + " bytes");
    }
    String key = segment.objectKey(ObjectKind.LOG);
    return attempt(key, () -> readVerified(key, footer, position, wantedBytes));
  }

  private Range readVerified(String key, Footer footer, long position, int wantedBytes) {
    Manifest manifest = footer.manifest();
    Boundary start = footer.offsetIndex().beforePosition(position);
    long neededEnd = start.position() + BatchBytes.PREFIX_BYTES;
    while (true) {
      long end =
          Math.max(neededEnd, Math.min(position + wantedBytes, start.position() + MAX_STEP_BYTES));
      ByteRange range = new ByteRange(start.position(), Math.min(end, manifest.segmentBytes()));
      byte[] stored = bucket.read(key, manifest.pieces().stored(range));
      ByteBuffer bytes = ByteBuffer.wrap(PieceDecoder.decode(manifest, range, stored));
      BatchVerifier.Verified verified =
          BatchVerifier.verify(manifest, start, new BatchBytes(List.of(bytes)), range.to());
      int sound = (int) (verified.end().position() - range.from());
      if (verified.end().position() > position) {
        bytes.limit(sound).position((int) (position - range.from()));
        return new Range(new BuffersStream(List.of(bytes)), manifest.segmentBytes());
      }
      if (verified.damage() != null) {
        throw verified.damage();
      }
      start = verified.end();
      BatchBytes front = new BatchBytes(List.of(bytes.position(sound).slice()));
      neededEnd = start.position() + BatchVerifier.bytesNeeded(manifest, start, front);
    }
  }

  @Override
  public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
    stats.directReads.increment();
    ByteBuffer index = footer(segment).index(kind);
    return index == null ? null : new BuffersStream(List.of(index));
  }

  @Override
  public synchronized void notice(StoredSegment segment, boolean exists) {
    forget(segment);
  }

  private Footer footer(StoredSegment segment) throws IOException {
    Footer cached = cached(segment);
    if (cached != null) {
      return cached;
    }
    String manifestKey = segment.objectKey(ObjectKind.MANIFEST);
    Manifest manifest =
        attempt(
            manifestKey,
            () ->
                Manifest.parse(
                    segment.key(), bucket.readAll(manifestKey, Manifest.MAX_BYTES), keys));
    String key = segment.objectKey(ObjectKind.INDEXES);
    long size = manifest.indexesBytes();
    if (size > MAX_INDEXES_BYTES) {
      throw new IOException(
          key + ": has " + size + " bytes; indexes can be read up to " + MAX_INDEXES_BYTES);
    }
    Footer footer =
        attempt(
            key, () -> new Footer(manifest, size == 0 ? new byte[0] : bucket.readAll(key, size)));
    remember(segment, footer);
    return footer;
  }

  /** Downloads damaged bytes a second time, and names the object in any failure. */
  private static <T> T attempt(String key, Supplier<T> read) throws IOException {
    try {
      try {
        return read.get();
      } catch (CorruptException first) {
        return read.get();
      }
    } catch (CorruptException e) {
      throw new IOException("corrupt: " + e.in(key).getMessage(), e);
    } catch (SdkException e) {
      throw new S3Failure(key, e);
    } catch (UnsupportedSegmentException e) {
      throw new IOException(key + ": " + e.getMessage(), e);
    }
  }

  private synchronized @Nullable Footer cached(StoredSegment segment) {
    return footers.get(segment);
  }

  private synchronized void remember(StoredSegment segment, Footer footer) {
    forget(segment);
    footers.put(segment, footer);
    footerBytes += footer.heapBytes();
    while (footerBytes > FOOTER_CACHE_BYTES) {
      forget(footers.keySet().iterator().next());
    }
  }

  private void forget(StoredSegment segment) {
    Footer gone = footers.remove(segment);
    footerBytes -= gone == null ? 0 : gone.heapBytes();
  }
}
