package dev.outrider.kafka.metrics;

import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;

/** How one kind of request to the store has ended, and how long those that succeeded took. */
final class StoreRequests {
  private final String operation;
  private final LongAdder ok = new LongAdder();
  private final LongAdder notFound = new LongAdder();
  private final LongAdder wrongSize = new LongAdder();
  private final LongAdder refused = new LongAdder();
  private final LongAdder throttled = new LongAdder();
  private final LongAdder unavailable = new LongAdder();
  private final LongAdder cancelled = new LongAdder();
  private final Timings timings = new Timings(System::nanoTime);

  StoreRequests(String operation) {
    this.operation = operation;
  }

  /** Returns the store's own future, so that cancelling it still aborts the request. */
  <T> CompletableFuture<T> count(CompletableFuture<T> request) {
    long sentNanos = System.nanoTime();
    Futures.then(
        request,
        answer -> {
          timings.ended(sentNanos);
          ok.increment();
        },
        failure -> countOf(failure).increment());
    return request;
  }

  private LongAdder countOf(Throwable failure) {
    if (!(failure instanceof StoreException known)) {
      return failure instanceof CancellationException ? cancelled : unavailable;
    }
    return switch (known.kind()) {
      case NOT_FOUND -> notFound;
      case WRONG_SIZE -> wrongSize;
      case REFUSED -> refused;
      case THROTTLED -> throttled;
      case UNAVAILABLE -> unavailable;
    };
  }

  Bean bean() {
    return timings.addTo(
        new Bean("type=StoreRequests,operation=" + operation)
            .number("Ok", "Requests that succeeded.", ok::sum)
            .number("NotFound", "Requests for an object that does not exist.", notFound::sum)
            .number(
                "WrongSize",
                "Requests for an object that is too short or too long.",
                wrongSize::sum)
            .number(
                "Refused",
                "Requests refused for their credentials, rights, region or bucket.",
                refused::sum)
            .number(
                "Throttled",
                "Requests that the store answered by asking for less load.",
                throttled::sum)
            .number(
                "Unavailable",
                "Requests that met a server error or a network failure.",
                unavailable::sum)
            .number(
                "Cancelled",
                "Requests that passed their deadline, or were no longer needed.",
                cancelled::sum));
  }
}
