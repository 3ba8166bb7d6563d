package dev.outrider.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** Manifest version 1 as JSON. Unknown fields are ignored on reading, and none is ever written. */
final class ManifestJson {
  private static final ObjectMapper JSON = new ObjectMapper();

  private ManifestJson() {}

  static Manifest read(SegmentKey key, byte[] json) {
    JsonNode root;
    try {
      root = JSON.readTree(json);
    } catch (IOException e) {
      throw new CorruptException("the manifest is not valid JSON", e);
    }
    String version = field(root, "version").asText();
    if (!version.equals("1")) {
      throw new UnsupportedSegmentException(
          key + " has manifest version " + version + "; only version 1 can be read");
    }
    if (root.hasNonNull("encryption")) {
      throw new UnsupportedSegmentException(key + " is encrypted, which is not supported");
    }
    JsonNode compression = field(root, "compression");
    if (!compression.isBoolean()) {
      throw new CorruptException("the manifest's compression is not a boolean");
    }
    return new Manifest(
        readInfo(key, field(root, "remoteLogSegmentMetadata")),
        readPieces(field(root, "chunkIndex"), compression.booleanValue()),
        readIndexes(field(root, "segmentIndexes")));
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

  private static PieceIndex readPieces(JsonNode node, boolean compressed) {
    int pieceBytes = size(node, "originalChunkSize", 1);
    int segmentBytes = size(node, "originalFileSize", 0);
    String type = field(node, "type").asText();
    if (!type.equals("fixed") && !type.equals("variable")) {
      throw new CorruptException("the manifest has the chunk index type " + type);
    }
    if (!compressed || segmentBytes == 0) {
      if (segmentBytes > 0) {
        checkStoredAsIs(node, pieceBytes, segmentBytes);
      }
      return PieceIndex.plain(pieceBytes, segmentBytes);
    }
    if (!type.equals("variable")) {
      throw new CorruptException("the manifest has compression with a fixed chunk index");
    }
    int[] sizes = PieceSizes.decode(field(node, "transformedChunks").asText());
    return PieceIndex.compressed(pieceBytes, segmentBytes, sizes);
  }

  // The redundant sizes are the only guard against a damaged originalFileSize, which would
  // otherwise make a segment seem to end early.
  private static void checkStoredAsIs(JsonNode node, int pieceBytes, int segmentBytes) {
    if (size(node, "transformedChunkSize", 0) != pieceBytes
        || size(node, "finalTransformedChunkSize", 0) != lastPieceBytes(pieceBytes, segmentBytes)) {
      throw new CorruptException("the manifest's chunk sizes contradict its originalFileSize");
    }
  }

  private static int lastPieceBytes(int pieceBytes, int segmentBytes) {
    return segmentBytes == 0 ? 0 : (segmentBytes - 1) % pieceBytes + 1;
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
    writePieces(root.putObject("chunkIndex"), manifest.pieces());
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
    root.put("compression", manifest.pieces().isCompressed());
    writeInfo(root.putObject("remoteLogSegmentMetadata"), manifest.info());
    return root.toString().getBytes(UTF_8);
  }

  private static void writePieces(ObjectNode node, PieceIndex pieces) {
    node.put("type", pieces.isCompressed() ? "variable" : "fixed")
        .put("originalChunkSize", pieces.pieceBytes())
        .put("originalFileSize", pieces.segmentBytes());
    if (pieces.isCompressed()) {
      node.put("transformedChunks", PieceSizes.encode(pieces.storedSizes()));
    } else {
      node.put("transformedChunkSize", pieces.pieceBytes())
          .put(
              "finalTransformedChunkSize",
              lastPieceBytes(pieces.pieceBytes(), pieces.segmentBytes()));
    }
  }

  private static void writeInfo(ObjectNode node, SegmentInfo info) {
    LogId log = info.key().log();
    ObjectNode id = node.putObject("remoteLogSegmentId");
    id.putObject("topicIdPartition")
        .put("topicId", log.topicId())
        .putObject("topicPartition")
        .put("topic", log.topic())
        .put("partition", log.partition());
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
