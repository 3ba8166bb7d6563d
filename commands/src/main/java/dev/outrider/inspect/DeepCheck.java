package dev.outrider.inspect;

import dev.outrider.format.CorruptException;
import dev.outrider.format.Damage;
import dev.outrider.format.SegmentKey;
import java.util.function.Consumer;

/** Reads every batch of a segment, and goes on after each stretch of damage. */
final class DeepCheck {
  private DeepCheck() {}

  /**
   * Reports each stretch, in order.
   *
   * @throws CorruptException at damage whose end cannot be found
   */
  static void run(BucketReader bucket, SegmentKey segment, Consumer<Finding> report) {
    int size = bucket.manifest(segment).segmentBytes();
    for (long position = 0; position < size; ) {
      try {
        position += bucket.check(segment, position);
      } catch (CorruptException e) {
        Damage damage = e.damage();
        if (damage == null) {
          throw e;
        }
        String detail = String.valueOf(e.getMessage());
        report.accept(
            new Finding(Finding.Kind.CORRUPT, segment.partition(), segment, detail, damage));
        position = damage.bytes().to();
      }
    }
  }
}
