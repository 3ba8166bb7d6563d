package dev.outrider.cli;

import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;

/** Spells sizes, times and ages for a person, each as one word. */
final class Units {
  private static final DateTimeFormatter WITH_MILLIS =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

  private Units() {}

  static String size(long bytes) {
    int power = (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
    return power == 0
        ? bytes + "B"
        : String.format(
            Locale.ROOT,
            "%.1f%ciB",
            (double) bytes / (1L << (10 * power)),
            "KMGTPE".charAt(power - 1));
  }

  /** Exactly, and as {@code cat --from} takes it. */
  static String time(long timestampMs) {
    return WITH_MILLIS.format(Instant.ofEpochMilli(timestampMs));
  }

  /** In the largest unit of which it has one, rounded down. */
  static String age(Duration age) {
    if (age.toDays() > 0) {
      return age.toDays() + "d";
    } else if (age.toHours() > 0) {
      return age.toHours() + "h";
    }
    return age.toMinutes() > 0 ? age.toMinutes() + "min" : age.toSeconds() + "s";
  }
}
