package dev.outrider.store.http;

import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The addresses of one host, with their connections. A request takes the one that looks quickest:
 * where requests have waited least, a connection is open, and nothing has just gone wrong.
 */
final class Routes {
  /** About what TCP and TLS take to open. */
  private static final long NEW_CONNECTION_NANOS = Duration.ofMillis(50).toNanos();

  /** Longer than the pauses before a request's first retries. */
  private static final long AFTER_FAILURE_NANOS = Duration.ofSeconds(2).toNanos();

  private static final long AFTER_REFUSAL_NANOS = Duration.ofSeconds(30).toNanos();

  /** More than any cost above. Each of the next two outweighs all before it together. */
  private static final long RACE_NANOS = Duration.ofDays(1).toNanos();

  /**
   * IPv4 and IPv6 leave by different routes and from different addresses, of which a bucket's
   * policy or a private endpoint may know only one. So the resolver's second choice is only a last
   * resort.
   */
  private static final long OTHER_FAMILY_NANOS = 2 * RACE_NANOS;

  private static final long UNREACHABLE_NANOS = 2 * OTHER_FAMILY_NANOS;

  /** One address. */
  final class Route {
    final InetAddress address;
    private final ArrayDeque<Connection> idle = new ArrayDeque<>();
    private final Set<Exchange> busy = new HashSet<>();
    private long avoidUntilNanos = System.nanoTime();
    private boolean unreachable;

    private Route(InetAddress address) {
      this.address = address;
    }

    private long costNanos(Exchange next, long now) {
      long cost = Math.max(0, avoidUntilNanos - now);
      if (unreachable && cost > 0) {
        return UNREACHABLE_NANOS + cost;
      }
      boolean races = false;
      for (Exchange other : busy) {
        cost += now - other.startedNanos;
        races |= next.races(other);
      }
      return cost + (idle.isEmpty() ? NEW_CONNECTION_NANOS : 0) + (races ? RACE_NANOS : 0);
    }

    /** Returns the connection that was used last, whose congestion window is the widest. */
    @Nullable Connection takeIdle() {
      synchronized (Routes.this) {
        return idle.pollLast();
      }
    }

    void rest(Connection connection) {
      synchronized (Routes.this) {
        idle.addLast(connection);
      }
    }

    void closed(Connection connection) {
      synchronized (Routes.this) {
        idle.remove(connection);
      }
    }

    void ended(Exchange exchange, boolean failed) {
      synchronized (Routes.this) {
        if (!busy.remove(exchange) || !failed) {
          return;
        }
        long now = System.nanoTime();
        if (exchange.reply.isCancelled()) {
          // Read-ahead and hedges are called off all the time, which is no fault of the address. It
          // only keeps the cost of the wait, so that a retry after a deadline goes elsewhere.
          long waitedNanos = Math.min(now - exchange.startedNanos, AFTER_FAILURE_NANOS);
          avoidUntilNanos = now + Math.max(avoidUntilNanos - now, waitedNanos);
        } else {
          unreachable = false;
          avoidUntilNanos = now + AFTER_FAILURE_NANOS;
        }
      }
    }

    void couldNotConnect(Exchange exchange) {
      synchronized (Routes.this) {
        busy.remove(exchange);
        unreachable = true;
        avoidUntilNanos = System.nanoTime() + AFTER_REFUSAL_NANOS;
      }
    }
  }

  private final Map<InetAddress, Route> routes = new LinkedHashMap<>();

  /**
   * Gives an exchange a route that it has not tried, if there is one. A store's name has other
   * addresses from one minute to the next, so an old one stays for as long as it has connections.
   */
  synchronized @Nullable Route take(
      Exchange exchange, List<InetAddress> addresses, Set<InetAddress> tried) {
    routes
        .values()
        .removeIf(
            route ->
                route.idle.isEmpty() && route.busy.isEmpty() && !addresses.contains(route.address));
    addresses.forEach(address -> routes.computeIfAbsent(address, Route::new));
    long now = System.nanoTime();
    Route best = null;
    long bestNanos = Long.MAX_VALUE;
    for (Route route : routes.values()) {
      if (!tried.contains(route.address)
          && (!route.idle.isEmpty() || addresses.contains(route.address))) {
        boolean preferred =
            route.address.getAddress().length == addresses.get(0).getAddress().length;
        long costNanos = route.costNanos(exchange, now) + (preferred ? 0 : OTHER_FAMILY_NANOS);
        if (costNanos < bestNanos) {
          best = route;
          bestNanos = costNanos;
        }
      }
    }
    if (best != null) {
      best.busy.add(exchange);
    }
    return best;
  }
}
