package dev.outrider.http;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/**
 * The files of the status page, which reads {@code /metrics} and {@code /streams} in the browser.
 */
final class StatusPage {
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:";

  private StatusPage() {}

  static Future<Void> send(HttpServerResponse response, String name, String type) {
    try (InputStream file = StatusPage.class.getResourceAsStream(name)) {
      return response
          .putHeader("Content-Type", type + "; charset=utf-8")
          .putHeader("Content-Security-Policy", POLICY)
          .end(Buffer.buffer(requireNonNull(file, name).readAllBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
