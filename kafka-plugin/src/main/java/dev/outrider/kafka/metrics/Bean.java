package dev.outrider.kafka.metrics;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ReflectionException;

/**
 * An MBean of read-only numbers. Unlike an MXBean's interface, it keeps each attribute's name,
 * description and value together, and the JMX exporter shows that description as the metric's help.
 * All attributes are added before it is registered.
 */
final class Bean implements DynamicMBean {
  private record Figure(MBeanAttributeInfo info, Supplier<Number> value) {}

  /** The part of its name after the domain, such as {@code type=Reads,path=sidecar}. */
  final String keys;

  private final Map<String, Figure> figures = new LinkedHashMap<>();

  Bean(String keys) {
    this.keys = keys;
  }

  Bean number(String name, String description, LongSupplier value) {
    return with(name, long.class, description, value::getAsLong);
  }

  /** Adds a 1 or a 0, which more collectors can chart than a boolean. */
  Bean flag(String name, String description, BooleanSupplier value) {
    return with(name, int.class, description, () -> value.getAsBoolean() ? 1 : 0);
  }

  Bean seconds(String name, String description, LongSupplier nanos) {
    return with(name, double.class, description, () -> nanos.getAsLong() / 1e9);
  }

  private Bean with(String name, Class<?> type, String description, Supplier<Number> value) {
    MBeanAttributeInfo info =
        new MBeanAttributeInfo(name, type.getName(), description, true, false, false);
    figures.put(name, new Figure(info, value));
    return this;
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    Figure figure = figures.get(name);
    if (figure == null) {
      throw new AttributeNotFoundException(keys + " has no attribute " + name);
    }
    return figure.value.get();
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    AttributeList found = new AttributeList();
    for (String name : names) {
      Figure figure = figures.get(name);
      if (figure != null) {
        found.add(new Attribute(name, figure.value.get()));
      }
    }
    return found;
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException(keys + " has no attribute that can be set");
  }

  @Override
  public AttributeList setAttributes(AttributeList attributes) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String operation, Object[] arguments, String[] signature)
      throws ReflectionException {
    throw new ReflectionException(new NoSuchMethodException(operation));
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    return new MBeanInfo(
        Bean.class.getName(),
        "Metrics of Outrider's tiered-storage plugin",
        figures.values().stream().map(Figure::info).toArray(MBeanAttributeInfo[]::new),
        null,
        null,
        null);
  }
}
