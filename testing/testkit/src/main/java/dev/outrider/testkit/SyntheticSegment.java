package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.Uuid;

/** Builds the objects of a tiered segment, without a broker and without the product's writer. */
public final class SyntheticSegment {
  private static final int INDEX_INTERVAL_BYTES = 4096;

  /** One batch of the segment. */
  public record Batch(long baseOffset, long lastOffset, int epoch, int position, byte[] bytes) {}

  private final String log;
  private final long startOffset;
  private final String id;
  private final List<Batch> batches = new ArrayList<>();
  private final TreeMap<Integer, Long> history = new TreeMap<>(Map.of(0, 0L));
  private long nextOffset;
  private int size;
  private long uploadedMs = -1;

  /**
   * Starts an empty segment in leader epoch 0.
   *
   * @param log the log's folder, with any key prefix
   * @param serial tells segments with the same start offset apart
   */
  public SyntheticSegment(String log, long startOffset, int serial) {
    this.log = log;
    this.startOffset = startOffset;
    this.nextOffset = startOffset;
    this.id = new Uuid(startOffset + 1, serial).toString();
  }

  /** Records that a leader epoch began at an offset, in this segment or before it. */
  public SyntheticSegment epoch(int epoch, long fromOffset) {
    history.put(epoch, fromOffset);
    return this;
  }

  /** Appends {@code count} batches of {@code records} records each. */
  public SyntheticSegment append(int count, int records, int valueBytes) {
    for (int i = 0; i < count; i++) {
      int epoch = epochAt(nextOffset);
      byte[] bytes = KafkaBatches.batch(nextOffset, records, valueBytes, epoch);
      batches.add(new Batch(nextOffset, nextOffset + records - 1, epoch, size, bytes));
      nextOffset += records;
      size += bytes.length;
    }
    return this;
  }

  /** Sets when the broker uploaded it. */
  public SyntheticSegment uploadedAt(long timeMs) {
    uploadedMs = timeMs;
    return this;
  }

  /** Leaves offsets out, as compaction does. */
  public SyntheticSegment skip(long offsets) {
    nextOffset += offsets;
    return this;
  }

  public long startOffset() {
    return startOffset;
  }

  public long endOffset() {
    return nextOffset - 1;
  }

  public List<Batch> batches() {
    return batches;
  }

  /** Returns the segment's name in the bucket and in routes. */
  public String name() {
    return "%020d-%s".formatted(startOffset, id);
  }

  /** Returns the key of the object with this suffix, such as {@code ".log"}. */
  public String key(String suffix) {
    return log + "/" + name() + suffix;
  }

  /** Returns the segment as the broker had it. */
  public byte[] bytes() {
    ByteBuffer bytes = ByteBuffer.allocate(size);
    batches.forEach(batch -> bytes.put(batch.bytes()));
    return bytes.array();
  }

  /** Puts the objects into a bucket's folder, in the order of an upload. */
  public SyntheticSegment writeTo(Path bucket) throws IOException {
    for (Map.Entry<String, byte[]> object : objects().entrySet()) {
      Path file = bucket.resolve(object.getKey());
      Files.createDirectories(file.getParent());
      Path draft = Files.createTempFile(requireNonNull(bucket.getParent()), "draft", null);
      Files.move(Files.write(draft, object.getValue()), file, StandardCopyOption.ATOMIC_MOVE);
    }
    return this;
  }

  /** Removes the objects from a bucket's folder, as retention does. */
  public void deleteFrom(Path bucket) throws IOException {
    for (String suffix : List.of(".rsm-manifest", ".log", ".indexes")) {
      Files.deleteIfExists(bucket.resolve(key(suffix)));
    }
  }

  /** Returns the objects by key, in the order of an upload. */
  public Map<String, byte[]> objects() {
    ByteArrayOutputStream indexes = new ByteArrayOutputStream();
    indexes.writeBytes(offsetIndex());
    int offsetBytes = indexes.size();
    indexes.writeBytes(epochFile());
    Map<String, byte[]> objects = new LinkedHashMap<>();
    if (size > 0) {
      objects.put(key(".log"), bytes());
    }
    objects.put(key(".indexes"), indexes.toByteArray());
    objects.put(key(".rsm-manifest"), manifest(offsetBytes, indexes.size() - offsetBytes));
    return objects;
  }

  private int epochAt(long offset) {
    return history.entrySet().stream()
        .filter(entry -> entry.getValue() <= offset)
        .mapToInt(Map.Entry::getKey)
        .max()
        .orElseThrow();
  }

  public byte[] offsetIndex() {
    ByteBuffer index = ByteBuffer.allocate(8 * batches.size());
    int indexed = 0;
    for (Batch batch : batches) {
      if (batch.position() - indexed > INDEX_INTERVAL_BYTES) {
        index.putInt((int) (batch.lastOffset() - startOffset)).putInt(batch.position());
        indexed = batch.position();
      }
    }
    return Arrays.copyOf(index.array(), index.position());
  }

  private byte[] epochFile() {
    SortedMap<Integer, Long> begun = history.headMap(epochAt(endOffset()), true);
    StringBuilder file = new StringBuilder("0\n" + begun.size() + "\n");
    begun.forEach((epoch, start) -> file.append(epoch + " " + start + "\n"));
    return file.toString().getBytes(UTF_8);
  }

  private byte[] manifest(int offsetBytes, int epochBytes) {
    String epochs =
        history.subMap(epochAt(startOffset), true, epochAt(endOffset()), true).entrySet().stream()
            .map(e -> "\"" + e.getKey() + "\":" + Math.max(startOffset, e.getValue()))
            .collect(Collectors.joining(","));
    return """
        {"version":"1","compression":false,
         "chunkIndex":{"type":"fixed","originalChunkSize":4096,"originalFileSize":%d,
           "transformedChunkSize":4096,"finalTransformedChunkSize":%d},
         "segmentIndexes":{"offset":{"position":0,"size":%d},"timestamp":{"position":0,"size":0},
           "producerSnapshot":{"position":0,"size":0},"leaderEpoch":{"position":%d,"size":%d},
           "transaction":null},
         "remoteLogSegmentMetadata":{"remoteLogSegmentId":{"id":"%s"},"startOffset":%d,
           "endOffset":%d,"maxTimestampMs":%d,"segmentLeaderEpochs":{%s},"eventTimestampMs":%d}}
        """
        .formatted(
            size,
            size == 0 ? 0 : (size - 1) % 4096 + 1,
            offsetBytes,
            offsetBytes,
            epochBytes,
            id,
            startOffset,
            endOffset(),
            KafkaBatches.timestampOf(endOffset()),
            epochs,
            uploadedMs)
        .getBytes(UTF_8);
  }
}
