package dev.outrider.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.security.PrivateKey;
import java.util.Base64;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** Manifest version 1 as JSON. Unknown fields are ignored on reading, and none is ever written. */
final class ManifestJson {
  /**
   * A tree takes tens of bytes per token. A real manifest has under 100, and two more per leader
   * epoch.
   */
  private static final int MAX_TOKENS = 20_000;

  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxTokenCount(MAX_TOKENS).build())
              .build());

  private ManifestJson() {}

  static Manifest read(SegmentKey key, byte[] json, KeyRing keys) {
    JsonNode root;
    try {
      root = JSON.readTree(json);
    } catch (IOException e) {
      throw new CorruptException(
          "the manifest is not valid JSON of at most " + MAX_TOKENS + " tokens", e);
    }
    String version = field(root, "version").asText();
    if (!version.equals("1")) {
      throw new UnsupportedSegmentException(
          key + " has manifest version " + version + "; only version 1 can be read");
    }
    SegmentCipher cipher =
        root.hasNonNull("encryption") ? readCipher(key, root.get("encryption"), keys) : null;
    JsonNode compression = field(root, "compression");
    if (!compression.isBoolean()) {
      throw new CorruptException("the manifest's compression is not a boolean");
    }
    return new Manifest(
        root.hasNonNull("remoteLogSegmentMetadata")
            ? readInfo(key, root.get("remoteLogSegmentMetadata"))
            : SegmentInfo.unknown(key),
        readChunks(key, field(root, "chunkIndex"), compression.booleanValue(), cipher != null),
        readIndexes(field(root, "segmentIndexes")),
        cipher);
  }

  private static SegmentCipher readCipher(SegmentKey key, JsonNode node, KeyRing keys) {
    String[] dataKey = field(node, "dataKey").asText().split(":", -1);
    if (dataKey.length != 2) {
      throw new CorruptException("the manifest's dataKey is not KEY_ID:BASE64");
    }
    PrivateKey privateKey = keys.find(dataKey[0]);
    if (privateKey == null) {
      throw new UnsupportedSegmentException(
          "%s is encrypted with the key \"%s\", which the encryption.* settings do not name"
              .formatted(key, dataKey[0]),
          dataKey[0]);
    }
    try {
      Base64.Decoder base64 = Base64.getDecoder();
      return new SegmentCipher(
          dataKey[0],
          base64.decode(dataKey[1]),
          base64.decode(field(node, "aad").asText()),
          privateKey);
    } catch (IllegalArgumentException e) {
      throw new CorruptException("the manifest's dataKey or aad is not base64", e);
    }
  }

  private static SegmentInfo readInfo(SegmentKey key, JsonNode node) {
    String id = field(field(node, "remoteLogSegmentId"), "id").asText();
    long start = number(node, "startOffset", 0, Long.MAX_VALUE);
    if (!id.equals(key.segmentId()) || start != key.startOffset()) {
      throw new CorruptException("the manifest describes segment " + id + " at offset " + start);
    }
    JsonNode epochs = field(node, "segmentLeaderEpochs");
    Map<Integer, Long> startOffsets = new HashMap<>();
    for (Map.Entry<String, JsonNode> epoch : epochs.properties()) {
      if (!epoch.getKey().matches("[0-9]{1,9}")) {
        throw new CorruptException("the manifest has a leader epoch that is not a number");
      }
      startOffsets.put(
          Integer.valueOf(epoch.getKey()), number(epochs, epoch.getKey(), 0, Long.MAX_VALUE));
    }
    return new SegmentInfo(
        key,
        number(node, "endOffset", start, Long.MAX_VALUE - 1),
        node.path("maxTimestampMs").asLong(-1),
        node.path("brokerId").asInt(-1),
        node.path("eventTimestampMs").asLong(-1),
        LeaderEpochs.of(startOffsets));
  }

  private static ChunkIndex readChunks(
      SegmentKey key, JsonNode node, boolean compressed, boolean encrypted) {
    int chunkBytes = size(node, "originalChunkSize", 1);
    int segmentBytes = size(node, "originalFileSize", 0);
    String type = field(node, "type").asText();
    if (!type.equals("fixed") && !type.equals("variable")) {
      throw new CorruptException("the manifest has the chunk index type " + type);
    }
    if ((compressed || encrypted)
        && Math.min(chunkBytes, segmentBytes) > ChunkIndex.MAX_CHUNK_BYTES) {
      throw new UnsupportedSegmentException(
          "%s was written with a chunk.size of %s; compressed or encrypted chunks can be read up to %s bytes"
              .formatted(key, chunkBytes, ChunkIndex.MAX_CHUNK_BYTES));
    }
    if (!compressed || segmentBytes == 0) {
      ChunkIndex chunks = ChunkIndex.fixed(chunkBytes, segmentBytes, encrypted);
      if (segmentBytes > 0) {
        checkFixedSizes(node, chunks);
      }
      return chunks;
    }
    if (!type.equals("variable")) {
      throw new CorruptException("the manifest has compression with a fixed chunk index");
    }
    if (ChunkIndex.chunkCount(chunkBytes, segmentBytes) > ChunkIndex.MAX_CHUNKS) {
      throw new UnsupportedSegmentException(
          "%s has more than %s compressed chunks; its chunk.size of %s is too small"
              .formatted(key, ChunkIndex.MAX_CHUNKS, chunkBytes));
    }
    int[] sizes = ChunkSizes.decode(field(node, "transformedChunks").asText());
    return ChunkIndex.compressed(chunkBytes, segmentBytes, sizes);
  }

  // The redundant sizes are the only guard against a damaged originalFileSize, which would
  // otherwise make a segment seem to end early.
  private static void checkFixedSizes(JsonNode node, ChunkIndex chunks) {
    if (size(node, "transformedChunkSize", 0) != chunks.storedBytes(chunks.chunkBytes())
        || size(node, "finalTransformedChunkSize", 0) != lastStoredBytes(chunks)) {
      throw new CorruptException("the manifest's chunk sizes contradict its originalFileSize");
    }
  }

  private static int lastStoredBytes(ChunkIndex chunks) {
    return chunks.segmentBytes() == 0
        ? 0
        : chunks.storedBytes((chunks.segmentBytes() - 1) % chunks.chunkBytes() + 1);
  }

  private static Map<IndexKind, ByteRange> readIndexes(JsonNode node) {
    Map<IndexKind, ByteRange> indexes = new EnumMap<>(IndexKind.class);
    for (IndexKind kind : IndexKind.values()) {
      // Only an explicit null says "nothing aborted"; a lost field must not read as that.
      if (kind != IndexKind.TRANSACTION || !node.path(kind.manifestField).isNull()) {
        JsonNode index = field(node, kind.manifestField);
        long position = size(index, "position", 0);
        indexes.put(kind, new ByteRange(position, position + size(index, "size", 0)));
      }
    }
    return indexes;
  }

  private static JsonNode field(JsonNode parent, String name) {
    if (!parent.hasNonNull(name)) {
      throw new CorruptException("the manifest lacks " + name);
    }
    return parent.get(name);
  }

  private static int size(JsonNode parent, String name, int min) {
    return (int) number(parent, name, min, Integer.MAX_VALUE);
  }

  private static long number(JsonNode parent, String name, long min, long max) {
    JsonNode node = field(parent, name);
    if (!node.isIntegralNumber()
        || !node.canConvertToLong()
        || node.longValue() < min
        || node.longValue() > max) {
      throw new CorruptException(
          "the manifest's " + name + " is not a whole number from " + min + " to " + max);
    }
    return node.longValue();
  }

  static byte[] write(Manifest manifest) {
    ObjectNode root = JSON.createObjectNode().put("version", "1");
    writeChunks(root.putObject("chunkIndex"), manifest.chunks());
    ObjectNode indexes = root.putObject("segmentIndexes");
    for (IndexKind kind : IndexKind.values()) {
      ByteRange range = manifest.indexes().get(kind);
      if (range == null) {
        indexes.putNull(kind.manifestField);
      } else {
        indexes
            .putObject(kind.manifestField)
            .put("position", range.from())
            .put("size", range.length());
      }
    }
    root.put("compression", manifest.chunks().isCompressed());
    SegmentCipher cipher = manifest.cipher();
    if (cipher != null) {
      root.putObject("encryption")
          .put(
              "dataKey", cipher.keyId + ":" + Base64.getEncoder().encodeToString(cipher.wrappedKey))
          .put("aad", Base64.getEncoder().encodeToString(cipher.aad));
    }
    writeInfo(root.putObject("remoteLogSegmentMetadata"), manifest.info());
    return root.toString().getBytes(UTF_8);
  }

  private static void writeChunks(ObjectNode node, ChunkIndex chunks) {
    node.put("type", chunks.isCompressed() ? "variable" : "fixed")
        .put("originalChunkSize", chunks.chunkBytes())
        .put("originalFileSize", chunks.segmentBytes());
    if (chunks.isCompressed()) {
      node.put("transformedChunks", ChunkSizes.encode(chunks.storedSizes()));
    } else {
      node.put("transformedChunkSize", chunks.storedBytes(chunks.chunkBytes()))
          .put("finalTransformedChunkSize", lastStoredBytes(chunks));
    }
  }

  private static void writeInfo(ObjectNode node, SegmentInfo info) {
    PartitionId partition = info.key().partition();
    ObjectNode id = node.putObject("remoteLogSegmentId");
    id.putObject("topicIdPartition")
        .put("topicId", partition.topicId())
        .putObject("topicPartition")
        .put("topic", partition.topic())
        .put("partition", partition.number());
    id.put("id", info.key().segmentId());
    node.put("startOffset", info.startOffset())
        .put("endOffset", info.endOffset())
        .put("maxTimestampMs", info.maxTimestampMs())
        .put("brokerId", info.brokerId())
        .put("eventTimestampMs", info.eventTimestampMs());
    ObjectNode epochs = node.putObject("segmentLeaderEpochs");
    for (LeaderEpochs.Entry entry : info.leaderEpochs().entries()) {
      epochs.put(Integer.toString(entry.epoch()), entry.startOffset());
    }
  }
}
