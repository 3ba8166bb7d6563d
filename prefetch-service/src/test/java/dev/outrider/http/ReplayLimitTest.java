package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Latency;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Each limit on replay is brought about in a real sidecar, and shows in its metrics. */
class ReplayLimitTest extends SidecarFixture {
  private double seconds(String by) throws IOException {
    return metric("replay_limited_seconds_total{by=\"" + by + "\"}");
  }

  private void awaitMore(String by) throws Exception {
    double before = seconds(by);
    Await.until("more time is put down to " + by, () -> seconds(by) > before + 0.1);
  }

  @Test
  void aStoreThatDoesNotAnswer() throws Exception {
    tier(1, 3);
    start();
    assertThat(seconds("store")).isZero();
    hold(request -> request.gets(".log"));
    var unused = fetchLater(0, "");
    awaitMore("store");
    assertThat(seconds("budget") + seconds("cap") + seconds("consumers")).isZero();
  }

  @Test
  void aBudgetTooSmallToReadFarEnoughAhead() throws Exception {
    tier(1, 300);
    start("prefetch.memory.budget=1MiB");
    model.latency(S3Latency.fixed(Duration.ofMillis(150)));
    Await.until(
        "the budget is blamed",
        () -> {
          replay(LOG, 0, 200_000);
          return seconds("budget") > seconds("store");
        });
    assertThat(seconds("cap")).isZero();
  }

  @Test
  void aCapOnBandwidth() throws Exception {
    tier(1, 100);
    start("prefetch.bandwidth.max=4KiB", "prefetch.read.timeout=1h");
    // This uses up a minute of the cap, for which the next read then waits.
    fetch(0, "&maxBytes=250000");
    var unused = fetchLater(900, "");
    Await.until("it waits", () -> metric("reads_total{result=\"miss\"}") == 2);
    awaitMore("cap");
    double others = seconds("store") + seconds("budget") + seconds("consumers");
    awaitMore("cap");
    assertThat(seconds("store") + seconds("budget") + seconds("consumers")).isEqualTo(others);
  }

  @Test
  void consumersWhoseDataIsReady() throws Exception {
    tier(1, 3);
    start();
    Await.until(
        "the consumers are blamed",
        () -> {
          assertThat(fetch(0).status()).isEqualTo(200);
          return seconds("consumers") > seconds("store") + 0.2;
        });
    assertThat(seconds("cap")).isZero();
  }
}
