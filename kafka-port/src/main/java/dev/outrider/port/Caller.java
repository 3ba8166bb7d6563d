package dev.outrider.port;

/** A client program, which keeps its host and its {@code client.id} over all its connections. */
record Caller(String host, String clientId) {
  static final int MAX_ID_LENGTH = 128;
}
