package dev.outrider.download;

import dev.outrider.memory.Priority;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Limits the requests under way. Demand goes first, and a quarter is kept for it alone. */
public final class Slots {
  private final long capacity;
  private final Set<Ticket> demand = new LinkedHashSet<>();
  private final Set<Ticket> prefetch = new LinkedHashSet<>();
  private long taken;
  private boolean admitting;

  public Slots(long capacity) {
    this.capacity = capacity;
  }

  /** Returns a ticket for a request. One heavier than the capacity runs alone. */
  public Ticket ticket(long weight) {
    return new Ticket(weight);
  }

  /** Sends a request as demand, and holds its slot until it completes. */
  public <T> CompletableFuture<T> inTurn(long weight, Supplier<CompletableFuture<T>> request) {
    Ticket ticket = ticket(weight);
    CompletableFuture<Ticket> turn = new CompletableFuture<>();
    CompletableFuture<T> result =
        turn.thenCompose(started -> request.get()).whenComplete((value, failure) -> ticket.close());
    ticket.enter(Priority.DEMAND, () -> turn.complete(ticket));
    return result;
  }

  /** Returns the weight of the requests under way. */
  public long taken() {
    return taken;
  }

  long prefetchCapacity() {
    return capacity - (capacity + 2) / 4;
  }

  private void admit() {
    if (admitting) {
      return;
    }
    admitting = true;
    try {
      while (!demand.isEmpty() || !prefetch.isEmpty()) {
        Set<Ticket> line = demand.isEmpty() ? prefetch : demand;
        Ticket first = line.iterator().next();
        if (taken > 0
            && taken + first.weight > (demand.isEmpty() ? prefetchCapacity() : capacity)) {
          return;
        }
        line.remove(first);
        taken += first.weight;
        first.running = true;
        first.start.run();
      }
    } finally {
      admitting = false;
    }
  }

  /** A request's place in line, and then its slot. Closing it gives up either. */
  public final class Ticket implements AutoCloseable {
    private final long weight;
    private Runnable start = () -> {};
    private boolean running;

    private Ticket(long weight) {
      this.weight = weight;
    }

    /** Runs {@code start} as soon as there is room, which may be at once. */
    public void enter(Priority priority, Runnable start) {
      this.start = start;
      (priority == Priority.DEMAND ? demand : prefetch).add(this);
      admit();
    }

    /** Moves a waiting prefetch to the line for demand. */
    public void promote() {
      if (prefetch.remove(this)) {
        enter(Priority.DEMAND, start);
      }
    }

    @Override
    public void close() {
      demand.remove(this);
      prefetch.remove(this);
      if (running) {
        running = false;
        taken -= weight;
      }
      admit();
    }
  }
}
