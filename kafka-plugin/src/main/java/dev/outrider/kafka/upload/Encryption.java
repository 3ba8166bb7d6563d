package dev.outrider.kafka.upload;

import dev.outrider.format.KeyRing;
import dev.outrider.format.SegmentCipher;
import dev.outrider.kafka.PluginSettings;
import java.security.interfaces.RSAPublicKey;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The key ring of the {@code encryption.*} settings, and the key for new segments. */
public final class Encryption {
  private static final Logger LOG = LoggerFactory.getLogger(Encryption.class);

  private final KeyRing ring;
  private final String activeId;
  private final @Nullable RSAPublicKey activeKey;

  public Encryption(PluginSettings settings) {
    ring = new KeyRing(settings.privateKeys(settings.get(PluginSettings.KEY_PAIRS), LOG::warn));
    activeId = settings.get(PluginSettings.KEY_PAIR_ID);
    activeKey = settings.activeKey(ring);
  }

  public KeyRing ring() {
    return ring;
  }

  /** Returns null if new segments are not encrypted. */
  @Nullable SegmentCipher newCipher() {
    return activeKey == null ? null : SegmentCipher.create(activeId, activeKey);
  }
}
