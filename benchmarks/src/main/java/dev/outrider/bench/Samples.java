package dev.outrider.bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Measured values, of which quantiles are wanted. */
final class Samples {
  private final List<Double> values = new ArrayList<>();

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

  /** Interpolates between the two nearest values; NaN if there are none. */
  double quantile(double fraction) {
    if (values.isEmpty()) {
      return Double.NaN;
    }
    Collections.sort(values);
    double rank = fraction * (values.size() - 1);
    double below = values.get((int) rank);
    return below + (rank - Math.floor(rank)) * (values.get((int) Math.ceil(rank)) - below);
  }
}
