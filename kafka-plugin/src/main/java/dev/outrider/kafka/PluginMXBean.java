package dev.outrider.kafka;

/**
 * What the plugin reports by JMX, as {@code dev.outrider:type=Plugin}. A read is one range or one
 * index.
 */
public interface PluginMXBean {
  long getSidecarReads();

  long getDirectReads();

  /** Returns 1 if the sidecar was away, or refused, at the last read or ping; otherwise 0. */
  int getFallingBack();
}
