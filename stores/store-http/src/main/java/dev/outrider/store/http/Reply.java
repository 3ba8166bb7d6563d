package dev.outrider.store.http;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An answer of any status.
 *
 * @param headers by name in any letter case
 * @param body empty if it went into a sink, and only its beginning if it is a long error
 */
public record Reply(int status, Map<String, List<String>> headers, byte[] body) {
  public boolean succeeded() {
    return status / 100 == 2;
  }

  public @Nullable String header(String name) {
    List<String> values = headers.get(name);
    return values == null ? null : values.get(0);
  }
}
