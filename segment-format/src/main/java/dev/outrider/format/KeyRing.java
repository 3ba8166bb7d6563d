package dev.outrider.format;

import java.security.PrivateKey;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The RSA private keys that open encrypted segments, by id. */
public final class KeyRing {
  public static final KeyRing EMPTY = new KeyRing(Map.of());

  private final Map<String, PrivateKey> keys;

  public KeyRing(Map<String, ? extends PrivateKey> keys) {
    this.keys = Map.copyOf(keys);
  }

  @Nullable PrivateKey find(String id) {
    return keys.get(id);
  }
}
