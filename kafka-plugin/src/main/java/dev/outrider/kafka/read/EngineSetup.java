package dev.outrider.kafka.read;

import static java.util.Objects.requireNonNullElse;

import dev.outrider.engine.Deadline;
import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.KeyRing;
import dev.outrider.kafka.PluginSettings;
import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.GivenSettings;
import java.time.Duration;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * What the plugin's settings, and the broker's JVM, allow its engine.
 *
 * @param deadline for a read, if a setting makes that sooner than the engine's own
 */
public record EngineSetup(EngineOptions options, @Nullable Deadline deadline) {
  /** The default for a read or a delete. */
  public static final Duration CALL_TIMEOUT = Duration.ofSeconds(30);

  public static final Duration ATTEMPT_TIMEOUT = Duration.ofSeconds(10);

  private static final long DEFAULT_BUDGET_BYTES = 96 << 20;

  /** Enough for a batch of Kafka's largest default request across three of the largest chunks. */
  private static final long MAX_OVERDRAFT_BYTES = 1 << 30;

  /** Enough for a few readers. With more, the broker has other partitions to read meanwhile. */
  private static final long MAX_RECENT_BYTES = 16 << 20;

  /** Direct memory that is left to the broker's sockets and the plugin's. */
  private static final long SOCKET_BYTES = 32 << 20;

  /**
   * Checks the {@code prefetch.*} settings, and throws {@link ConfigException} for a wrong one.
   *
   * @param directBytes the JVM's limit. Pages are allocated on first use, which is too late to find
   *     that they are refused.
   */
  public static EngineSetup of(
      PluginSettings settings, BucketLayout layout, KeyRing keys, long directBytes) {
    long usableBytes = directBytes - Math.min(SOCKET_BYTES, directBytes / 2);
    Duration callTimeout =
        requireNonNullElse(settings.find(PluginSettings.CALL_TIMEOUT), CALL_TIMEOUT);
    GivenSettings given = new GivenSettings();
    given.give(
        EngineSettings.MEMORY_BUDGET.name(),
        Long.toString(Math.min(DEFAULT_BUDGET_BYTES, usableBytes)),
        "the JVM's limit on direct memory");
    given.give(
        EngineSettings.READ_TIMEOUT.name(),
        Math.min(callTimeout.toMillis(), Duration.ofDays(1).toMillis()) + "ms",
        PluginSettings.CALL_TIMEOUT.name());
    settings.prefetch().forEach((name, text) -> given.give(name, text, "the broker's settings"));
    EngineSettings.check(given);
    EngineOptions options =
        EngineSettings.options(
            given,
            layout,
            keys,
            requireNonNullElse(settings.find(PluginSettings.ATTEMPT_TIMEOUT), ATTEMPT_TIMEOUT),
            EngineSettings.disk(given, settings.store()));
    long leftBytes = usableBytes - options.budget().pageBytes() - options.budget().diskBytes();
    if (leftBytes < 0) {
      throw settings.invalid(
          EngineSettings.MEMORY_BUDGET,
          "needs %d MiB of direct memory, but the JVM allows %d; lower it, or raise the broker's -XX:MaxDirectMemorySize"
              .formatted((directBytes - leftBytes) >> 20, directBytes >> 20));
    }
    return new EngineSetup(
        options.withOverdraft(Math.min(leftBytes, MAX_OVERDRAFT_BYTES)),
        settings.isSet(PluginSettings.CALL_TIMEOUT)
            ? new Deadline(callTimeout, PluginSettings.PREFIX + PluginSettings.CALL_TIMEOUT)
            : null);
  }

  /** Returns the heap for {@link RecentRanges}, beside the budget. */
  public long recentBytes() {
    return options.prefetch().enabled()
        ? Math.min(MAX_RECENT_BYTES, options.budget().totalBytes() / 4)
        : 0;
  }
}
