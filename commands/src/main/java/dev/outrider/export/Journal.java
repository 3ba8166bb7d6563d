package dev.outrider.export;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.PartitionId;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Whose a folder is, and how far its export has come. {@link ExportFolder} saves it. */
final class Journal {
  private static final int VERSION = 1;

  final PartitionId partition;
  final List<Skipped> skipped = new ArrayList<>();
  final List<Undecided> undecided = new ArrayList<>();

  /** What the operator chose for those. A journal that does not say has aborted them. */
  Decision decision = Decision.ABORT;

  long startOffset;

  /** The files named for lower offsets are whole, and so is the snapshot named for this one. */
  long nextOffset;

  /** The size of the files named for offsets below {@link #nextOffset}. */
  long bytes;

  /** The size of the others, if the export is finished. */
  long closingBytes;

  boolean finished;

  /** The last offset that the bucket has been seen to hold. */
  long tieredOffset = -1;

  /** The leader epochs that the records had in the bucket. */
  LeaderEpochs epochs = LeaderEpochs.EMPTY;

  Journal(PartitionId partition) {
    this.partition = partition;
  }

  /** Starts over, while nothing has been exported. */
  void beginAt(long offset) {
    startOffset = offset;
    nextOffset = offset;
    tieredOffset = -1;
    epochs = LeaderEpochs.EMPTY;
  }

  /** Forgets that any offset from this one on was skipped. */
  void unskipFrom(long offset) {
    skipped.removeIf(range -> range.firstOffset() >= offset);
    skipped.replaceAll(
        range ->
            new Skipped(
                range.firstOffset(), Math.min(range.lastOffset(), offset - 1), range.reason()));
  }

  boolean hasSkippedAfter(long offset) {
    return !skipped.isEmpty() && skipped.get(skipped.size() - 1).lastOffset() > offset;
  }

  String encode() {
    return new JsonObject()
            .put("version", VERSION)
            .put("topic", partition.topic())
            .put("topicId", partition.topicId())
            .put("partition", partition.number())
            .put("finished", finished)
            .put("startOffset", startOffset)
            .put("nextOffset", nextOffset)
            .put("tieredOffset", tieredOffset)
            .put("bytes", bytes)
            .put("closingBytes", closingBytes)
            .put("epochs", rows(epochs.entries(), it -> JsonArray.of(it.epoch(), it.startOffset())))
            .put(
                "skipped",
                rows(skipped, it -> JsonArray.of(it.firstOffset(), it.lastOffset(), it.reason())))
            .put(
                "undecided",
                rows(
                    undecided,
                    it ->
                        JsonArray.of(
                            it.producerId(),
                            it.firstOffset(),
                            it.markerOffset(),
                            it.outcome().name())))
            .put("decision", decision.name())
            .encode()
        + "\n";
  }

  /** Throws some runtime exception for text that {@link #encode} did not write. */
  static Journal decode(String text) {
    JsonObject json = new JsonObject(text);
    if (json.getInteger("version") != VERSION) {
      throw new IllegalArgumentException("it has version " + json.getInteger("version"));
    }
    Journal journal =
        new Journal(
            new PartitionId(
                json.getString("topic"), json.getString("topicId"), json.getInteger("partition")));
    journal.finished = json.getBoolean("finished");
    journal.startOffset = json.getLong("startOffset");
    journal.nextOffset = json.getLong("nextOffset");
    journal.tieredOffset = json.getLong("tieredOffset");
    journal.bytes = json.getLong("bytes");
    journal.closingBytes = json.getLong("closingBytes");
    journal.epochs =
        new LeaderEpochs(
            values(json, "epochs", it -> new LeaderEpochs.Entry(it.getInteger(0), it.getLong(1))));
    journal.skipped.addAll(
        values(json, "skipped", it -> new Skipped(it.getLong(0), it.getLong(1), it.getString(2))));
    journal.undecided.addAll(
        values(
            json,
            "undecided",
            it ->
                new Undecided(
                    it.getLong(0),
                    it.getLong(1),
                    it.getLong(2),
                    it.size() > 3 ? Decision.valueOf(it.getString(3)) : Decision.ABORT)));
    journal.decision = Decision.valueOf(json.getString("decision", Decision.ABORT.name()));
    return journal;
  }

  private static <T> JsonArray rows(List<T> values, Function<T, JsonArray> row) {
    return new JsonArray(values.stream().map(row).toList());
  }

  private static <T> List<T> values(JsonObject json, String name, Function<JsonArray, T> value) {
    return json.getJsonArray(name).stream().map(JsonArray.class::cast).map(value).toList();
  }
}
