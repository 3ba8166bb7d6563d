package dev.outrider.format;

import java.util.function.IntPredicate;

/** Binary search by a condition rather than a key. */
public final class Sorted {
  private Sorted() {}

  /** Counts the indexes that pass, given that all those which pass come first. */
  public static int countWhile(int size, IntPredicate passes) {
    int low = 0;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (passes.test(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
