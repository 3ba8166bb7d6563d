package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.format.KeyRing;
import dev.outrider.format.SegmentCipher;
import dev.outrider.setup.PemFiles;
import java.nio.file.Path;
import java.security.interfaces.RSAPrivateKey;
import java.security.interfaces.RSAPublicKey;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The key ring of the {@code encryption.*} settings, and the key for new segments. */
final class Encryption {
  private static final Logger LOG = LoggerFactory.getLogger(Encryption.class);

  private final Map<String, RSAPrivateKey> privateKeys;
  private final String activeId;
  private final @Nullable RSAPublicKey activeKey;

  Encryption(PluginSettings settings) {
    boolean enabled = settings.flag(PluginSettings.ENCRYPTION);
    privateKeys = settings.privateKeys(settings.list(PluginSettings.KEY_PAIRS), LOG::warn);
    activeId = requireNonNullElse(settings.text(PluginSettings.KEY_PAIR_ID), "");
    if (enabled && (!privateKeys.containsKey(activeId) || activeId.contains(":"))) {
      throw PluginSettings.invalid(
          PluginSettings.KEY_PAIR_ID,
          "must be one of the ids in " + PluginSettings.KEY_PAIRS + ", and have no colon");
    }
    activeKey =
        enabled
            ? settings.required(PluginSettings.keyFile(activeId, "public"), this::readActiveKey)
            : null;
  }

  /** The wrong public key would write segments that nobody can read. */
  private RSAPublicKey readActiveKey(Path file) {
    RSAPublicKey key = PemFiles.rsaPublicKey(file);
    if (!key.getModulus().equals(requireNonNull(privateKeys.get(activeId)).getModulus())) {
      throw new IllegalArgumentException(
          "does not belong to the private key of the same id (" + file + ")");
    }
    var unused = SegmentCipher.create(activeId, key);
    return key;
  }

  KeyRing ring() {
    return new KeyRing(privateKeys);
  }

  /** Returns null if new segments are not encrypted. */
  @Nullable SegmentCipher newCipher() {
    return activeKey == null ? null : SegmentCipher.create(activeId, activeKey);
  }
}
