package dev.outrider.memory;

import dev.outrider.loop.Signal;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hands out the budget. Demand waits in line and is granted all at once, so that no waiter sits on
 * a part of what another needs. Prefetch never waits, and gets only what demand leaves.
 */
public final class MemoryBroker {
  /** Gives memory back on request. */
  public interface Reclaimer {
    /** Closes leases that {@code priority} may displace until {@code enough} or none is left. */
    void reclaim(Priority priority, BooleanSupplier enough);
  }

  /** A place in the line for memory. */
  public final class Waiter {
    private final long pages;
    private final Consumer<Reservation> onGranted;

    private Waiter(long pages, Consumer<Reservation> onGranted) {
      this.pages = pages;
      this.onGranted = onGranted;
    }

    /** Leaves the line. Does nothing once granted. */
    public void cancel() {
      if (returning.remove(this) || waiters.remove(this)) {
        reconsider();
      }
    }
  }

  private static final int MIN_PAGE_BYTES = 4 << 10;

  /** A 1 MiB response is then 17 pieces to the socket, and a partly used page wastes little. */
  private static final int MAX_PAGE_BYTES = 64 << 10;

  /** Prefetch leaves this fraction free, so that most demand is granted without reclaiming. */
  private static final int HEADROOM_DIVISOR = 16;

  private final Executor loop;
  private final int pageBytes;
  private final long totalPages;
  private final PagePool pool;
  private final Set<Waiter> waiters = new LinkedHashSet<>();
  private final Set<Waiter> returning = new LinkedHashSet<>();
  private final Reclaimer reclaimer;
  private final Signal awaitingRoom = new Signal();
  private long overdrawnPages;
  private long freePages;
  private long grants;
  private boolean reconsidering;
  private boolean closed;

  /** Callbacks run later on {@code loop}, never inside the call that made them due. */
  public MemoryBroker(long budgetBytes, Slabs slabs, Executor loop, Reclaimer reclaimer) {
    this.reclaimer = reclaimer;
    this.loop = loop;
    this.pageBytes =
        (int)
            Math.max(
                MIN_PAGE_BYTES, Math.min(MAX_PAGE_BYTES, Long.highestOneBit(budgetBytes / 2048)));
    this.totalPages = budgetBytes / pageBytes;
    this.freePages = totalPages;
    this.pool = new PagePool(pageBytes, totalPages, slabs, () -> release(1));
  }

  /** Runs a task once, when no reader waits and a refused prefetch may be worth another try. */
  public void whenRoom(Runnable task) {
    awaitingRoom.add(task);
  }

  public long capacityBytes() {
    return totalPages * pageBytes;
  }

  /** Returns the capacity with the overdraft, if there is one. */
  public long limitBytes() {
    return (totalPages + overdrawnPages) * pageBytes;
  }

  /** Makes room beside the budget for one thing of this size, until {@link #repay} succeeds. */
  public void overdraw(long bytes) {
    long morePages = Math.max(0, pagesFor(bytes) - overdrawnPages);
    overdrawnPages += morePages;
    release(morePages);
  }

  /**
   * Gives back the overdraft and the memory behind it, as far as that displaces nothing that is in
   * use. Returns whether nothing is left of either.
   */
  public boolean repay() {
    if (waiting() == 0) {
      reclaimer.reclaim(Priority.PREFETCH, () -> !pool.usesExtraPages());
      if (freePages >= overdrawnPages) {
        freePages -= overdrawnPages;
        overdrawnPages = 0;
      }
    }
    return overdrawnPages == 0 && pool.tryFreeExtraSlabs();
  }

  /** Returns the bytes that are reserved or leased. */
  public long usedBytes() {
    return limitBytes() - freePages * pageBytes;
  }

  /** Counts the waiters that have been granted, which shows whether the line moves. */
  public long grants() {
    return grants;
  }

  public int waiting() {
    return returning.size() + waiters.size();
  }

  /** Returns what one lease of this length takes from the budget: whole pages. */
  public long cost(long bytes) {
    return pagesFor(bytes) * pageBytes;
  }

  /** Joins the line for a blocked reader. {@code onGranted} owns the reservation. */
  public Waiter reserveForDemand(long bytes, Consumer<Reservation> onGranted) {
    return join(waiters, bytes, onGranted);
  }

  /**
   * Does the same, ahead of the line, for a reader that was granted memory and found that it needs
   * more. From the back of a long line it would meet its deadline first, and so would every other.
   */
  public Waiter reserveAgain(long bytes, Consumer<Reservation> onGranted) {
    return join(returning, bytes, onGranted);
  }

  private Waiter join(Set<Waiter> line, long bytes, Consumer<Reservation> onGranted) {
    if (bytes > limitBytes()) {
      throw new IllegalArgumentException(bytes + " bytes can never fit in " + limitBytes());
    }
    Waiter waiter = new Waiter(pagesFor(bytes), onGranted);
    line.add(waiter);
    reconsider();
    return waiter;
  }

  /** Returns null if a reader is waiting or the headroom would not stay free. */
  public @Nullable Reservation tryReserveForPrefetch(long bytes) {
    long pages = pagesFor(bytes);
    long withHeadroom = pages + totalPages / HEADROOM_DIVISOR;
    if (closed
        || waiting() > 0
        || withHeadroom > totalPages
        || !makeRoom(withHeadroom, Priority.PREFETCH)) {
      return null;
    }
    return reserve(pages);
  }

  /** Says that more may be reclaimable than before, although no page was freed. */
  public void reconsider() {
    if (!reconsidering && !closed) {
      reconsidering = true;
      loop.execute(this::grant);
    }
  }

  private void grant() {
    reconsidering = false;
    while (waiting() > 0) {
      Set<Waiter> line = returning.isEmpty() ? waiters : returning;
      Waiter first = line.iterator().next();
      if (!makeRoom(first.pages, Priority.DEMAND)) {
        return;
      }
      line.remove(first);
      grants++;
      try {
        first.onGranted.accept(reserve(first.pages));
      } catch (RuntimeException | Error e) {
        // The rest of the line must not wait for the next page that is freed.
        reconsider();
        throw e;
      }
    }
    awaitingRoom.fire();
  }

  private boolean makeRoom(long pages, Priority priority) {
    if (freePages < pages) {
      reclaimer.reclaim(priority, () -> freePages >= pages);
    }
    return freePages >= pages;
  }

  private Reservation reserve(long pages) {
    freePages -= pages;
    return new Reservation(this, pool, pages);
  }

  void release(long pages) {
    if (pages > 0) {
      freePages += pages;
      if (closed) {
        close();
      } else {
        reconsider();
      }
    }
  }

  /** Frees the memory behind the pages, as soon as the last lease and reservation are closed. */
  public void close() {
    closed = true;
    if (usedBytes() == 0) {
      pool.freeSlabs();
    }
  }

  public int pageBytes() {
    return pageBytes;
  }

  private long pagesFor(long bytes) {
    return (bytes + pageBytes - 1) / pageBytes;
  }
}
