package dev.outrider.store.gcs;

import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.store.Store;
import dev.outrider.store.Stores;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Answer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** A store in front of a server that answers as each test says. */
abstract class GcsFixture {
  static final String JSON = "storage.gcs.credentials.json";
  static final String EMPTY_LISTING = "{\"kind\":\"storage#objects\"}";

  @AutoClose ScriptedServer server;
  @AutoClose Store store;

  @BeforeEach
  void startServer() throws IOException {
    server = new ScriptedServer();
  }

  static Map<String, String> settings(URI endpoint) {
    return new HashMap<>(
        Map.of(
            "storage.backend.class", "GcsStorage",
            "storage.gcs.bucket.name", "bucket",
            "storage.gcs.endpoint.url", endpoint.toString()));
  }

  /** With a fixed token, unless {@code more} names credentials. */
  void open(Map<String, String> more) {
    Map<String, String> settings = settings(server.endpoint());
    if (more.keySet().stream().noneMatch(name -> name.contains("credentials"))) {
      settings.put(JSON, token("hunter2"));
    }
    settings.putAll(more);
    store = Stores.open(settings);
  }

  static String token(String value) {
    return "{\"access_token\":\"" + value + "\"}";
  }

  static Answer error(int status, String reason, String message) {
    return answer(
        status,
        """
        {"error":{"code":%d,"message":"%s","errors":[{"domain":"global","reason":"%s"}]}}"""
            .formatted(status, message, reason));
  }

  /** What a token service answers. */
  static Answer issue(String token, int seconds) {
    return answer(
        200,
        """
        {"access_token":"%s","expires_in":%d,"token_type":"Bearer","issued_token_type":"access_token"}"""
            .formatted(token, seconds),
        "Content-Type: application/json",
        "Metadata-Flavor: Google");
  }

  static String formOf(Received request) {
    return URLDecoder.decode(new String(request.body(), UTF_8), UTF_8);
  }

  Received last() {
    List<Received> all = server.received();
    return all.get(all.size() - 1);
  }
}
