package dev.outrider.kafka.read;

import dev.outrider.kafka.metrics.ReadStats;
import java.io.IOException;

/** The answer of a transport that a test plays. */
record Answer<T>(ReadStats.Read<T> value, Runnable onRelease) implements Transport.Asked<T> {
  @Override
  public T await() throws IOException {
    return value.run();
  }

  @Override
  public void release() {
    onRelease.run();
  }
}
