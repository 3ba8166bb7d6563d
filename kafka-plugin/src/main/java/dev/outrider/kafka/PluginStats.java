package dev.outrider.kafka;

import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts where reads went, and shows that by JMX while it is open. */
final class PluginStats implements PluginMXBean, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PluginStats.class);
  private static final String NAME = "dev.outrider:type=Plugin";

  final LongAdder sidecarReads = new LongAdder();
  final LongAdder directReads = new LongAdder();
  final FreeableSlabs slabs = new FreeableSlabs();
  volatile boolean sidecarUnusable;
  volatile boolean sidecarRefused;
  private volatile boolean registered;

  void register() {
    try {
      ManagementFactory.getPlatformMBeanServer().registerMBean(this, new ObjectName(NAME));
      registered = true;
    } catch (JMException e) {
      LOG.warn("Cannot report by JMX as {}: {}", NAME, e.toString());
    }
  }

  @Override
  public long getSidecarReads() {
    return sidecarReads.sum();
  }

  @Override
  public long getDirectReads() {
    return directReads.sum();
  }

  @Override
  public int getFallingBack() {
    return sidecarUnusable || sidecarRefused ? 1 : 0;
  }

  @Override
  public long getEngineMemoryBytes() {
    return slabs.allocatedBytes();
  }

  @Override
  public void close() {
    try {
      if (registered) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(new ObjectName(NAME));
      }
    } catch (JMException e) {
      LOG.debug("{} was gone already", NAME, e);
    }
  }
}
