package dev.outrider.bench;

import java.util.ArrayList;
import java.util.List;

/** Measured values, of which quantiles are wanted. */
final class Samples {
  private final List<Double> values = new ArrayList<>();

  static Samples of(double value) {
    Samples one = new Samples();
    one.add(value);
    return one;
  }

  void add(double value) {
    values.add(value);
  }

  void addMillisSince(long nanoTime) {
    add((System.nanoTime() - nanoTime) / 1e6);
  }

  Samples with(Samples other) {
    Samples both = new Samples();
    both.values.addAll(values);
    both.values.addAll(other.values);
    return both;
  }

  /** Divides each value by the other's of the same round. */
  Samples over(Samples other) {
    Samples ratios = new Samples();
    for (int i = 0; i < Math.min(values.size(), other.values.size()); i++) {
      ratios.add(values.get(i) / other.values.get(i));
    }
    return ratios;
  }

  Samples times(double factor) {
    Samples products = new Samples();
    values.forEach(value -> products.add(factor * value));
    return products;
  }

  /** Interpolates between the two nearest values; NaN if there are none. */
  double quantile(double fraction) {
    if (values.isEmpty()) {
      return Double.NaN;
    }
    List<Double> sorted = values.stream().sorted().toList();
    double rank = fraction * (values.size() - 1);
    double below = sorted.get((int) rank);
    return below + (rank - Math.floor(rank)) * (sorted.get((int) Math.ceil(rank)) - below);
  }
}
