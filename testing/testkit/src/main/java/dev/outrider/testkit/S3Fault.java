package dev.outrider.testkit;

import java.util.concurrent.CountDownLatch;

/** What the model does to one request. */
public sealed interface S3Fault {
  S3Fault NONE = new None();

  /** Answers as S3 would. */
  record None() implements S3Fault {}

  /** Answers only once the latch is open. */
  record Hold(CountDownLatch latch) implements S3Fault {}

  /** Answers with an error, such as 503 {@code SlowDown}. */
  record Refuse(int status, String code) implements S3Fault {}

  /** Closes the connection without an answer. */
  record Drop() implements S3Fault {}

  /** Closes the connection half-way through an object's bytes. */
  record CutBody() implements S3Fault {}

  /** Answers promptly, and then sends the object's bytes at 10 KiB a second. */
  record Trickle() implements S3Fault {}

  /** Inverts the byte at this position of the object, if the answer includes it. */
  record FlipByte(long position) implements S3Fault {}

  /** Ignores the range, and answers 200 with the whole object. */
  record WholeObject() implements S3Fault {}
}
