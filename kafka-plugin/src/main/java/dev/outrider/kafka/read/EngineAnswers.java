package dev.outrider.kafka.read;

import dev.outrider.engine.FailureKind;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** How a thread of the broker waits for the plugin's engine, and what it is told of a failure. */
final class EngineAnswers {
  /** The engine answers by its own deadline, unless its loop is held up. */
  private static final Duration WAIT_MARGIN = Duration.ofSeconds(5);

  private EngineAnswers() {}

  static <T> T await(CompletableFuture<T> answer, EngineSetup setup) throws IOException {
    long millis = setup.options().prefetch().readTimeout().plus(WAIT_MARGIN).toMillis();
    try {
      return answer.get(millis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the store");
    } catch (TimeoutException e) {
      throw new IOException("no answer within " + millis + " ms", e);
    } catch (ExecutionException e) {
      throw explained(e.getCause() == null ? e : e.getCause());
    }
  }

  /** Only a bug keeps its cause, since the others are explained. */
  static IOException explained(Throwable failure) {
    if (failure instanceof IOException plain) {
      return plain;
    }
    String message = failure.getMessage();
    return switch (FailureKind.of(failure)) {
      case NOT_FOUND -> new FileNotFoundException(message);
      case UNSUPPORTED, REFUSED, UNAVAILABLE, OVERLOADED -> new IOException(message);
      case OUT_OF_TURN -> new NotYetException();
      case CORRUPT -> new IOException("corrupt: " + message);
      case TOO_LARGE ->
          new IOException(
              message
                  + "; raise rsm.config.prefetch.memory.budget, or the broker's -XX:MaxDirectMemorySize");
      case INTERNAL -> new IOException(failure.toString(), failure);
    };
  }
}
