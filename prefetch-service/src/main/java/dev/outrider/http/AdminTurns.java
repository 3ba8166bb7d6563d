package dev.outrider.http;

import static java.util.Objects.requireNonNull;

import dev.outrider.loop.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Answers the admin port's requests one per turn of the loop, and its connections in rotation. The
 * metrics take milliseconds to write out, on the loop that also serves the readers, so many
 * requests for them in a row would hold up every read.
 */
public final class AdminTurns {
  private record Waiting(HttpServerRequest request, OpenRequest open) {}

  private final EventLoop loop;
  private final AdminRoutes routes;
  private final Map<Connection, Queue<Waiting>> line = new LinkedHashMap<>();
  private boolean scheduled;

  public AdminTurns(EventLoop loop, AdminRoutes routes) {
    this.loop = loop;
    this.routes = routes;
  }

  public void handle(HttpServerRequest request) {
    OpenRequest open = new OpenRequest(request);
    line.computeIfAbsent(open.connection, first -> new ArrayDeque<>())
        .add(new Waiting(request, open));
    schedule();
  }

  private void schedule() {
    line.keySet().removeIf(connection -> !connection.isOpen());
    if (!scheduled && !line.isEmpty()) {
      scheduled = true;
      // A timer, because tasks that are merely queued all run before any socket is looked at.
      loop.schedule(Duration.ZERO, this::turn);
    }
  }

  private void turn() {
    scheduled = false;
    if (line.isEmpty()) {
      return;
    }
    Connection connection = line.keySet().iterator().next();
    Queue<Waiting> requests = requireNonNull(line.remove(connection));
    Waiting next = requests.remove();
    if (!requests.isEmpty()) {
      line.put(connection, requests);
    }
    schedule();
    HttpServerResponse response = next.request().response();
    if (response.closed()) {
      next.open().left();
      return;
    }
    Future<Void> written = routes.handle(next.request());
    next.open().sending(response.bytesWritten());
    written.onComplete(either -> next.open().left());
  }
}
