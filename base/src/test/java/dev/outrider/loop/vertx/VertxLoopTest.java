package dev.outrider.loop.vertx;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class VertxLoopTest {
  @Test
  void offloadedWorkNeverCompletesInTheTurnThatAskedForIt() {
    try (VertxLoop loop = new VertxLoop()) {
      for (int i = 0; i < 20_000; i++) {
        boolean completedEarly =
            loop.call(
                () -> {
                  CompletableFuture<Integer> work = loop.offload(() -> 1);
                  boolean done = work.isDone();
                  return work.thenApply(one -> done);
                });
        assertThat(completedEarly).isFalse();
      }
    }
  }
}
