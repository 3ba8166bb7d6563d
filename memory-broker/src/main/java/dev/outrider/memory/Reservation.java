package dev.outrider.memory;

import java.util.ArrayList;
import java.util.List;

/** A share of the budget that can be turned into leases. Closing it returns what is left. */
public final class Reservation implements AutoCloseable {
  private final MemoryBroker broker;
  private final PagePool pool;
  private long pages;

  Reservation(MemoryBroker broker, PagePool pool, long pages) {
    this.broker = broker;
    this.pool = pool;
    this.pages = pages;
  }

  /** Returns how much of it is left. */
  public long bytes() {
    return pages * broker.pageBytes();
  }

  /**
   * Spends {@link MemoryBroker#cost} of the reservation on a lease of unspecified content.
   *
   * @throws OutOfMemoryError if the JVM refuses the memory behind the reservation. All of that is
   *     asked for before a page is taken, so a caller that makes several leases gets all or none.
   */
  public Lease allocate(int bytes) {
    int pageBytes = broker.pageBytes();
    if (broker.cost(bytes) > pages * pageBytes) {
      throw new IllegalStateException(bytes + " bytes exceed the " + pages + " pages reserved");
    }
    pool.stock(pages);
    List<Lease.Part> parts = new ArrayList<>();
    for (int left = bytes; left > 0; left -= pageBytes) {
      parts.add(new Lease.Part(pool.take(), 0, Math.min(left, pageBytes)));
      pages--;
    }
    return new Lease(parts);
  }

  @Override
  public void close() {
    broker.release(pages);
    pages = 0;
  }
}
