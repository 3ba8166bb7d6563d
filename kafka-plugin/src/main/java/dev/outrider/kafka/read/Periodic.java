package dev.outrider.kafka.read;

import dev.outrider.loop.EventLoop;
import java.time.Duration;

/** Repeats short tasks on a loop. */
final class Periodic {
  private Periodic() {}

  /** Runs a task until the loop closes. Runs that a pause made it miss are not made up for. */
  static void run(EventLoop loop, Duration interval, Runnable task) {
    loop.execute(() -> schedule(loop, interval, task));
  }

  private static void schedule(EventLoop loop, Duration interval, Runnable task) {
    loop.schedule(
        interval,
        () -> {
          schedule(loop, interval, task);
          task.run();
        });
  }
}
