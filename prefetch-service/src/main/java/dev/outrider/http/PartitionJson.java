package dev.outrider.http;

import dev.outrider.format.LeaderEpochs;
import dev.outrider.metastore.History;
import dev.outrider.metastore.OffsetRange;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;

/** A partition's bounds, holes and epochs, as {@code GET LOG} and {@code ls --json} give them. */
public final class PartitionJson {
  private PartitionJson() {}

  public static JsonObject of(History history) {
    JsonObject json = new JsonObject().putNull("startOffset").putNull("reconciledOffset");
    history.startOffset().ifPresent(offset -> json.put("startOffset", offset));
    history.reconciledOffset().ifPresent(offset -> json.put("reconciledOffset", offset));
    JsonArray holes = new JsonArray();
    for (OffsetRange hole : history.holes()) {
      holes.add(JsonObject.of("firstOffset", hole.first(), "lastOffset", hole.last()));
    }
    JsonArray epochs = new JsonArray();
    for (LeaderEpochs.Entry entry : history.leaderEpochs().entries()) {
      epochs.add(JsonObject.of("epoch", entry.epoch(), "startOffset", entry.startOffset()));
    }
    return json.put("holes", holes).put("leaderEpochs", epochs);
  }
}
