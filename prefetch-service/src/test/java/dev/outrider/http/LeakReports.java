package dev.outrider.http;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.outrider.testkit.Await;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** What Netty's leak detector logs in this JVM. */
final class LeakReports {
  private static final ListAppender<ILoggingEvent> REPORTS = new ListAppender<>();

  private LeakReports() {}

  static void listen() {
    Logger log = (Logger) LoggerFactory.getLogger(ResourceLeakDetector.class);
    log.setAdditive(false);
    log.addAppender(REPORTS);
    REPORTS.start();
  }

  /**
   * A report comes at some allocation after a collection, so a buffer is leaked on purpose to show
   * when that has been.
   */
  static void assertNone() throws Exception {
    assertThat(ResourceLeakDetector.getLevel()).isEqualTo(ResourceLeakDetector.Level.PARANOID);
    String canary = "canary " + UUID.randomUUID();
    ByteBufAllocator.DEFAULT.directBuffer().touch(canary);
    Await.until(
        "the canary is reported",
        () -> {
          System.gc();
          ByteBufAllocator.DEFAULT.directBuffer().release();
          return reports().anyMatch(report -> report.contains(canary));
        });
    assertThat(reports()).allMatch(report -> report.contains("canary "));
  }

  private static Stream<String> reports() {
    synchronized (REPORTS) {
      return List.copyOf(REPORTS.list).stream().map(ILoggingEvent::getFormattedMessage);
    }
  }
}
