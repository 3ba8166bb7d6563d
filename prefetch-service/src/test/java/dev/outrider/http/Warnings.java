package dev.outrider.http;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.util.List;
import org.slf4j.LoggerFactory;

/** What the sidecar warns of in this JVM, until this is closed. */
final class Warnings implements AutoCloseable {
  private final Logger log = (Logger) LoggerFactory.getLogger("dev.outrider");
  private final ListAppender<ILoggingEvent> events = new ListAppender<>();

  Warnings() {
    events.start();
    log.setLevel(Level.WARN);
    log.setAdditive(false);
    log.addAppender(events);
  }

  List<String> lines() {
    synchronized (events) {
      return events.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
    }
  }

  @Override
  public void close() {
    log.detachAppender(events);
    log.setAdditive(true);
    log.setLevel(null);
  }
}
