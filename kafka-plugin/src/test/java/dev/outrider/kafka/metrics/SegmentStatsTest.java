package dev.outrider.kafka.metrics;

import static dev.outrider.kafka.metrics.SegmentStats.MAX_TOPICS;
import static dev.outrider.kafka.metrics.SegmentStats.OTHER_TOPICS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SegmentStatsTest {
  private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  private static final String UPLOADS = "dev.outrider:type=TopicSegments,operation=upload,topic=";

  private long nanos;
  @AutoClose private final Beans beans = new Beans();
  private final SegmentStats stats = new SegmentStats(beans, () -> nanos);

  @BeforeEach
  void open() {
    beans.open(new Bean("type=SegmentStatsTest"));
  }

  private void upload(String topic) {
    try (SegmentStats.Call call = stats.upload(topic)) {
      nanos += 250_000_000;
      call.succeeded(10);
    }
  }

  private void fill() {
    for (int topic = 0; topic < MAX_TOPICS; topic++) {
      upload("t" + topic);
    }
  }

  private static Object uploads(String topic, String attribute) throws JMException {
    return SERVER.getAttribute(new ObjectName(UPLOADS + topic), attribute);
  }

  private static List<String> topics() throws JMException {
    return SERVER.queryNames(new ObjectName(UPLOADS + "*"), null).stream()
        .map(name -> name.getKeyProperty("topic"))
        .toList();
  }

  @Test
  void topicsPastTheBoundAreCountedTogether() throws JMException {
    fill();
    assertThat(topics()).hasSize(MAX_TOPICS).doesNotContain(OTHER_TOPICS);
    List.of("late", "later", "t0").forEach(this::upload);

    assertThat(topics()).hasSize(MAX_TOPICS + 1);
    assertThat(uploads(OTHER_TOPICS, "Bytes")).isEqualTo(20L);
    assertThat(uploads("t0", "Seconds")).isEqualTo(0.5);
    assertThat(stats.beans().get(0).getAttribute("Count")).isEqualTo(MAX_TOPICS + 3L);
  }

  @Test
  void aTopicThatWasIdleForADayMakesRoom() throws JMException {
    fill();
    nanos += SegmentStats.IDLE.toNanos();
    upload("t0");
    upload("late");

    assertThat(topics()).hasSize(MAX_TOPICS).contains("t0", "late").doesNotContain("t1");
    assertThat(SERVER.queryNames(new ObjectName("dev.outrider:topic=t1,*"), null)).isEmpty();
  }

  @Test
  void anInterruptIsNoError() throws JMException {
    stats.upload("t").close();
    Thread.currentThread().interrupt();
    stats.upload("t").close();
    assertThat(Thread.interrupted()).isTrue();

    assertThat(uploads("t", "Errors")).isEqualTo(1L);
    assertThat(uploads("t", "Interrupts")).isEqualTo(1L);
    assertThat(uploads("t", "Count")).isEqualTo(0L);
  }

  @Test
  void anUploadThatRacesTheCloseLeavesNoBean() throws JMException {
    upload("early");
    beans.close();
    upload("late");
    assertThat(topics()).isEmpty();
  }
}
