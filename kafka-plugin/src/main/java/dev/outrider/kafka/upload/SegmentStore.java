package dev.outrider.kafka.upload;

import dev.outrider.format.BatchBytes;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.CustomFields;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentCipher;
import dev.outrider.format.SegmentInfo;
import dev.outrider.format.SegmentWriter;
import dev.outrider.kafka.PluginSettings;
import dev.outrider.kafka.StoredSegment;
import dev.outrider.kafka.read.BuffersStream;
import dev.outrider.store.ObjectWriter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.interfaces.RSAPublicKey;
import java.util.List;
import java.util.Map;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.jspecify.annotations.Nullable;

/** Puts segments into the bucket and takes them out. */
public final class SegmentStore {
  /** Enough of a segment to see its first batch's codec. */
  private static final int HEADER_BYTES = 64;

  /**
   * A finished upload.
   *
   * @param kept what the broker should keep with the segment
   * @param storedBytes the size of its three objects
   */
  public record Copy(CustomFields kept, long storedBytes) {}

  private final Uploads uploads;
  private final UploadMemory memory;
  private final KeptFields customMetadata;
  private final BucketLayout layout;
  private final KeyRing keys;

  /** Null if new segments are not encrypted. */
  private final @Nullable RSAPublicKey activeKey;

  private final PluginSettings settings;

  public SegmentStore(
      ObjectWriter writer, BucketLayout layout, KeyRing keys, PluginSettings settings) {
    this.uploads = new Uploads(writer, settings);
    this.memory = new UploadMemory(settings, writer.partBytes(), Runtime.getRuntime().maxMemory());
    this.layout = layout;
    this.keys = keys;
    this.activeKey = settings.activeKey(keys);
    this.settings = settings;
    this.customMetadata = new KeptFields(settings, layout);
    rehearse();
  }

  /**
   * Transforms a few bytes as an upload would, so that what is missing stops the broker's start.
   */
  private void rehearse() {
    boolean compress = settings.get(PluginSettings.COMPRESSION);
    try {
      var unused =
          new SegmentWriter(HEADER_BYTES, compress, newCipher())
              .writeLog(
                  new ByteArrayInputStream(new byte[HEADER_BYTES]),
                  OutputStream.nullOutputStream());
    } catch (LinkageError e) {
      throw settings.invalid(
          PluginSettings.COMPRESSION,
          "needs zstd, whose native library cannot be unpacked and loaded in %s; give the broker a folder that is writable and allows execution, with -DZstdTempFolder=FOLDER"
              .formatted(
                  System.getProperty("ZstdTempFolder", System.getProperty("java.io.tmpdir"))));
    } catch (IOException | RuntimeException e) {
      throw settings.invalid(
          settings.get(PluginSettings.ENCRYPTION)
              ? PluginSettings.ENCRYPTION
              : PluginSettings.COMPRESSION,
          "cannot work here: " + e.getMessage());
    }
  }

  private @Nullable SegmentCipher newCipher() {
    return activeKey == null
        ? null
        : SegmentCipher.create(settings.get(PluginSettings.KEY_PAIR_ID), activeKey);
  }

  /** The manifest goes last, so a segment that has one is whole. */
  public Copy copy(SegmentInfo info, int segmentBytes, LogSegmentData data) throws IOException {
    try (UploadMemory.Room room = memory.await()) {
      return write(info, segmentBytes, data);
    }
  }

  private Copy write(SegmentInfo info, int segmentBytes, LogSegmentData data) throws IOException {
    SegmentWriter writer =
        new SegmentWriter(
            settings.get(PluginSettings.CHUNK_SIZE),
            shouldCompress(data.logSegment()),
            newCipher());
    long storedBytes = 0;
    ChunkIndex chunks;
    try (InputStream segment = Files.newInputStream(data.logSegment());
        Upload log = uploads.start(layout.key(info.key(), ObjectKind.LOG))) {
      chunks = writer.writeLog(segment, log);
      if (chunks.segmentBytes() < segmentBytes) {
        throw new IOException(
            data.logSegment()
                + " has "
                + chunks.segmentBytes()
                + " bytes, expected "
                + segmentBytes);
      }
      if (chunks.segmentBytes() > 0) {
        log.complete();
      }
      storedBytes += log.writtenBytes();
    }
    Map<IndexKind, ByteRange> ranges;
    try (Upload indexes = uploads.start(layout.key(info.key(), ObjectKind.INDEXES))) {
      ranges = writer.writeIndexes(kind -> open(data, kind), indexes);
      indexes.complete();
      storedBytes += indexes.writtenBytes();
    }
    try (Upload manifest = uploads.start(layout.key(info.key(), ObjectKind.MANIFEST))) {
      manifest.write(checked(new Manifest(info, chunks, ranges, writer.cipher())));
      manifest.complete();
      storedBytes += manifest.writtenBytes();
    }
    return new Copy(customMetadata.of(info.key(), storedBytes), storedBytes);
  }

  /**
   * The broker deletes its own copy after an upload, so what is past a reader's limits must fail
   * now.
   */
  private byte[] checked(Manifest manifest) throws IOException {
    byte[] json = manifest.toJson();
    if (json.length > Manifest.MAX_BYTES) {
      throw new IOException(
          "the manifest would have " + json.length + " bytes; raise " + PluginSettings.CHUNK_SIZE);
    }
    var unused = Manifest.parse(manifest.key(), json, keys);
    return json;
  }

  /** The heuristic leaves a segment alone if its producer compressed the first batch. */
  private boolean shouldCompress(Path segment) throws IOException {
    if (!settings.get(PluginSettings.HEURISTIC)) {
      return settings.get(PluginSettings.COMPRESSION);
    }
    try (InputStream in = Files.newInputStream(segment)) {
      return new BatchBytes(List.of(ByteBuffer.wrap(in.readNBytes(HEADER_BYTES))))
          .isUncompressed(0);
    }
  }

  private static @Nullable InputStream open(LogSegmentData data, IndexKind kind)
      throws IOException {
    return switch (kind) {
      case OFFSET -> Files.newInputStream(data.offsetIndex());
      case TIMESTAMP -> Files.newInputStream(data.timeIndex());
      case PRODUCER_SNAPSHOT -> Files.newInputStream(data.producerSnapshotIndex());
      case LEADER_EPOCH -> new BuffersStream(List.of(data.leaderEpochIndex()));
      case TRANSACTION ->
          data.transactionIndex().isEmpty()
              ? null
              : Files.newInputStream(data.transactionIndex().get());
    };
  }

  /** The manifest goes first, so that no reader finds a segment that is only half there. */
  public void delete(StoredSegment segment) throws IOException {
    for (ObjectKind kind : List.of(ObjectKind.MANIFEST, ObjectKind.INDEXES, ObjectKind.LOG)) {
      uploads.delete(segment.objectKey(kind));
    }
  }
}
