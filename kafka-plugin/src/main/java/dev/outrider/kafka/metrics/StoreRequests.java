package dev.outrider.kafka.metrics;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;

/** How one kind of request to the store has ended, and how long those that succeeded took. */
final class StoreRequests {
  private enum Outcome {
    OK("Ok", "Requests that succeeded."),
    NOT_FOUND("NotFound", "Requests for an object that does not exist."),
    WRONG_SIZE("WrongSize", "Requests for an object that is too short or too long."),
    REFUSED("Refused", "Requests refused for their credentials, rights, region or bucket."),
    THROTTLED("Throttled", "Requests that the store answered by asking for less load."),
    UNAVAILABLE("Unavailable", "Requests that met a server error or a network failure."),
    CANCELLED("Cancelled", "Requests that passed their deadline, or were no longer needed.");

    final String attribute;
    final String description;

    Outcome(String attribute, String description) {
      this.attribute = attribute;
      this.description = description;
    }
  }

  private final String operation;
  private final Map<Outcome, LongAdder> counts = new EnumMap<>(Outcome.class);
  private final Timings timings = new Timings(System::nanoTime);

  StoreRequests(String operation) {
    this.operation = operation;
    for (Outcome outcome : Outcome.values()) {
      counts.put(outcome, new LongAdder());
    }
  }

  /** Returns the store's own future, so that cancelling it still aborts the request. */
  <T> CompletableFuture<T> count(CompletableFuture<T> request) {
    long sentNanos = System.nanoTime();
    Futures.then(
        request,
        answer -> {
          timings.ended(sentNanos);
          ended(Outcome.OK);
        },
        failure -> ended(outcomeOf(failure)));
    return request;
  }

  private void ended(Outcome outcome) {
    requireNonNull(counts.get(outcome)).increment();
  }

  private static Outcome outcomeOf(Throwable failure) {
    if (!(failure instanceof StoreException known)) {
      return failure instanceof CancellationException ? Outcome.CANCELLED : Outcome.UNAVAILABLE;
    }
    return switch (known.kind()) {
      case NOT_FOUND -> Outcome.NOT_FOUND;
      case WRONG_SIZE -> Outcome.WRONG_SIZE;
      case REFUSED -> Outcome.REFUSED;
      case THROTTLED -> Outcome.THROTTLED;
      case UNAVAILABLE -> Outcome.UNAVAILABLE;
    };
  }

  Bean bean() {
    Bean bean = new Bean("type=StoreRequests,operation=" + operation);
    counts.forEach(
        (outcome, count) -> bean.number(outcome.attribute, outcome.description, count::sum));
    return timings.addTo(bean);
  }
}
