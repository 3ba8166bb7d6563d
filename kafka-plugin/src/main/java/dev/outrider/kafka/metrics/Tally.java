package dev.outrider.kafka.metrics;

import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** How one kind of call from the broker has ended. Each is counted on the thread that made it. */
final class Tally {
  private final LongAdder count = new LongAdder();
  private final LongAdder bytes = new LongAdder();
  private final LongAdder errors = new LongAdder();
  private final LongAdder interrupts = new LongAdder();
  private final Timings timings;

  Tally(LongSupplier nanoTime) {
    timings = new Timings(nanoTime);
  }

  void succeeded(long begunNanos, long movedBytes) {
    timings.ended(begunNanos);
    bytes.add(movedBytes);
    count.increment();
  }

  /** The broker interrupts a copy whenever its partition's leader moves, which is no error. */
  void failed() {
    (Thread.currentThread().isInterrupted() ? interrupts : errors).increment();
  }

  Bean bean(String keys) {
    return timings.addTo(
        new Bean(keys)
            .number("Count", "Those that succeeded.", count::sum)
            .number(
                "Bytes", "The bytes of those that succeeded, as the broker sees them.", bytes::sum)
            .number("Errors", "Those that failed.", errors::sum)
            .number("Interrupts", "Those that the broker called off.", interrupts::sum));
  }
}
