package dev.outrider.kafka.upload;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.CustomFields;
import dev.outrider.format.SegmentKey;
import dev.outrider.kafka.PluginSettings;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The custom metadata that the settings ask the broker to keep with each segment. */
final class KeptFields {
  private static final Logger LOG = LoggerFactory.getLogger(KeptFields.class);

  /** The broker does not tell its plugin what the limit really is. */
  private static final int BROKERS_DEFAULT_BYTES = 128;

  private final List<String> kept;
  private final BucketLayout layout;
  private final AtomicInteger largestBytes = new AtomicInteger(BROKERS_DEFAULT_BYTES);

  KeptFields(PluginSettings settings, BucketLayout layout) {
    this.kept = settings.get(PluginSettings.CUSTOM_FIELDS);
    this.layout = layout;
  }

  /** Warns whenever the fields need more of the broker than any before. */
  CustomFields of(SegmentKey segment, long storedBytes) {
    CustomFields fields =
        new CustomFields(
            kept.contains(PluginSettings.SIZE_FIELD) ? storedBytes : null,
            kept.contains(PluginSettings.PREFIX_FIELD) ? layout.prefix() : null,
            kept.contains(PluginSettings.KEY_FIELD) ? segment.toString() : null);
    int bytes = fields.encode().length;
    if (bytes > largestBytes.getAndAccumulate(bytes, Math::max)) {
      LOG.warn(
          "The custom metadata of {} has {} bytes. The broker stops copying the partition unless"
              + " remote.log.metadata.custom.metadata.max.bytes, which is {} by default, is at least"
              + " that; raise it, or shorten {}{}",
          segment,
          bytes,
          BROKERS_DEFAULT_BYTES,
          PluginSettings.PREFIX,
          PluginSettings.CUSTOM_FIELDS);
    }
    return fields;
  }
}
