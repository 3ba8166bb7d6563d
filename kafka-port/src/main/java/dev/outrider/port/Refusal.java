package dev.outrider.port;

/** A request gets no answer, and its connection is closed. That is Kafka's way to refuse one. */
final class Refusal extends RuntimeException {
  Refusal(String why) {
    super(why, null, false, false);
  }
}
