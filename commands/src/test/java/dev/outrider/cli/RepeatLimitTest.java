package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RepeatLimitTest {
  @Test
  void aFloodIsOneLineInTenSecondsAndHidesNoOtherMessage() {
    AtomicLong nanos = new AtomicLong();
    LoggerContext context = new LoggerContext();
    context.addTurboFilter(new RepeatLimit(nanos::get));
    ListAppender<ILoggingEvent> lines = new ListAppender<>();
    lines.start();
    Logger log = context.getLogger(RepeatLimitTest.class);
    log.addAppender(lines);

    for (int i = 0; i < 100; i++) {
      log.warn("failure {}", i);
    }
    log.warn("another");
    nanos.set(Duration.ofSeconds(10).toNanos());
    log.warn("failure {}", 100);

    assertThat(lines.list)
        .map(ILoggingEvent::getFormattedMessage)
        .containsExactly(
            "failure 0", "another", "Left out 99 messages like the next", "failure 100");

    lines.list.clear();
    log.debug("a trace {}", 1);
    log.debug("a trace {}", 2);
    assertThat(lines.list).as("but a trace is whole").hasSize(2);
  }
}
