package dev.outrider.format;

import dev.outrider.buffers.Sha256;
import java.security.PrivateKey;
import java.security.interfaces.RSAKey;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The RSA private keys that open encrypted segments, by id. */
public final class KeyRing {
  public static final KeyRing EMPTY = new KeyRing(Map.of());

  private final Map<String, PrivateKey> keys;

  public KeyRing(Map<String, ? extends PrivateKey> keys) {
    this.keys = Map.copyOf(keys);
  }

  /** Returns what tells each key from any other, by id. It shows nothing that is secret. */
  public Map<String, String> fingerprints() {
    Map<String, String> all = new TreeMap<>();
    keys.forEach((id, key) -> all.put(id, fingerprint((RSAKey) key)));
    return all;
  }

  /** Returns the same for both halves of a pair. */
  public static String fingerprint(RSAKey key) {
    return Sha256.hex(key.getModulus().toByteArray());
  }

  @Nullable PrivateKey find(String id) {
    return keys.get(id);
  }
}
