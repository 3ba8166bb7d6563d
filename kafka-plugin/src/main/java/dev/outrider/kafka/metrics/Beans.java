package dev.outrider.kafka.metrics;

import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.Deque;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One plugin's MBeans. A failure to register one is logged, and stops nothing else.
 *
 * <p>A second plugin in the JVM adds {@code plugin=2} to its names, and so on. Plugins may have
 * class loaders of their own, so the MBean server is all that they share: a plugin holds its number
 * for as long as its first bean is registered.
 */
final class Beans implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Beans.class);

  private final Deque<Bean> registered = new ArrayDeque<>();

  /** What ends each name. It is null unless this is open. */
  private @Nullable String suffix;

  synchronized void open(Bean first) {
    try {
      for (int number = 1; registered.isEmpty(); number++) {
        suffix = number == 1 ? "" : ",plugin=" + number;
        try {
          register(first);
        } catch (InstanceAlreadyExistsException e) {
          LOG.debug("Another plugin reports as {}", e.getMessage());
        }
      }
    } catch (JMException | SecurityException e) {
      suffix = null;
      LOG.warn("Cannot report by JMX: {}", e.toString());
    }
  }

  /** Does nothing unless this is open, since an upload can outlast the plugin's close. */
  synchronized void add(Bean bean) {
    try {
      if (suffix != null) {
        register(bean);
      }
    } catch (JMException e) {
      LOG.warn("Cannot report {} by JMX: {}", bean.keys, e.toString());
    }
  }

  synchronized void remove(Bean bean) {
    try {
      if (registered.removeLastOccurrence(bean)) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(nameOf(bean));
      }
    } catch (JMException e) {
      LOG.debug("{} was gone already", bean.keys, e);
    }
  }

  private void register(Bean bean) throws JMException {
    ManagementFactory.getPlatformMBeanServer().registerMBean(bean, nameOf(bean));
    registered.add(bean);
  }

  private ObjectName nameOf(Bean bean) throws MalformedObjectNameException {
    return new ObjectName("dev.outrider:" + bean.keys + suffix);
  }

  /** The first bean goes last, so that whoever takes the number next finds all its names free. */
  @Override
  public synchronized void close() {
    while (!registered.isEmpty()) {
      remove(registered.getLast());
    }
    suffix = null;
  }
}
