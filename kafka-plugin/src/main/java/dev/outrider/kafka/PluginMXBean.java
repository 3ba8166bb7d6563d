package dev.outrider.kafka;

/**
 * What the plugin reports by JMX, as {@code dev.outrider:type=Plugin}. A read is one range or one
 * index.
 */
public interface PluginMXBean {
  long getSidecarReads();

  /** Returns the reads that went to the engine inside the broker. */
  long getDirectReads();

  /** Returns 1 if the sidecar is away, or refused the last read; otherwise 0. */
  int getFallingBack();

  /** Returns the direct memory that the engine inside the broker holds. */
  long getEngineMemoryBytes();
}
