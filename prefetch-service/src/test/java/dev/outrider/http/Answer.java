package dev.outrider.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;

/** A whole response of the sidecar. */
record Answer(int status, MultiMap headers, byte[] body) {
  JsonObject json() {
    return new JsonObject(Buffer.buffer(body));
  }

  long nextOffset() {
    return Long.parseLong(headers.get("Outrider-Next-Offset"));
  }

  /** Checks that this is the contract's JSON error, and returns its body. */
  JsonObject assertError(int expectedStatus, String error) {
    assertThat(status).as(new String(body, ISO_8859_1)).isEqualTo(expectedStatus);
    assertThat(headers.get("Content-Type")).isEqualTo("application/json");
    assertThat(headers.contains("Retry-After")).isEqualTo(status == 503);
    assertThat(json().getString("error")).isEqualTo(error);
    assertThat(json().getString("message")).isNotBlank();
    return json();
  }

  String text() {
    return new String(body, UTF_8);
  }
}
