package dev.outrider.loop;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class FuturesTest {
  private final List<Throwable> heard = new ArrayList<>();

  @Test
  void anErrorInTheCallbackFailsTheRequest() {
    Error error = new OutOfMemoryError();
    Futures.then(
        completedFuture(1),
        value -> {
          throw error;
        },
        heard::add);
    assertThat(heard).containsExactly(error);
  }

  @Test
  void whatTheHandlerOfAFailureThrowsIsReported() throws InterruptedException {
    RuntimeException bug = new IllegalStateException();
    Consumer<Throwable> broken =
        failure -> {
          throw bug;
        };
    Thread thread =
        new Thread(
            () -> {
              Futures.then(failedFuture(new IOException()), value -> {}, broken);
              Futures.then(
                  completedFuture(1),
                  value -> {
                    throw new ArithmeticException();
                  },
                  broken);
            });
    thread.setUncaughtExceptionHandler((where, failure) -> heard.add(failure));
    thread.start();
    thread.join();
    assertThat(heard).containsExactly(bug, bug);
  }
}
