package dev.outrider.inspect;

import dev.outrider.metastore.History;
import dev.outrider.metastore.Segment;
import io.vertx.core.json.JsonObject;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** How many segments need each key pair. Only a key that none needs may go. */
public final class KeyCounts {
  private final Map<String, Long> segments = new TreeMap<>();

  public void add(History history) {
    history.segments().stream()
        .map(Segment::keyId)
        .filter(Objects::nonNull)
        .forEach(id -> segments.merge(id, 1L, Long::sum));
  }

  public JsonObject toJson() {
    return new JsonObject(new LinkedHashMap<String, Object>(segments));
  }

  /** Returns nothing if no segment is encrypted. */
  public Optional<String> sentence() {
    return segments.isEmpty()
        ? Optional.empty()
        : Optional.of(
            segments.entrySet().stream()
                .map(key -> key.getKey() + " " + key.getValue())
                .collect(Collectors.joining(", ", "Segments by encryption key: ", ".")));
  }
}
