package dev.outrider.cli;

import dev.outrider.metastore.History;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The value of {@code --from} or {@code --to}. Both ends are included. */
sealed interface Bound {
  record Offset(long offset) implements Bound {
    /** No record is older than Kafka. */
    private static final Instant EARLIEST = Instant.parse("2011-01-01T00:00:00Z");

    /** Short, so that a large round number still serves as "to the end". */
    private static final Duration AHEAD = Duration.ofDays(366);

    /** Returns the time that the number would be, if it is a likely one in any unit of epoch. */
    Optional<Instant> asEpochTime() {
      return Stream.of(
              TimeUnit.SECONDS, TimeUnit.MILLISECONDS, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS)
          .map(unit -> Instant.ofEpochMilli(unit.toMillis(offset)))
          .filter(Offset::isLikely)
          .findFirst();
    }

    boolean isEpochMillis() {
      return isLikely(Instant.ofEpochMilli(offset));
    }

    /** With a wide margin, because a busy partition's offsets do reach the epoch's numbers. */
    boolean isFarFrom(History history) {
      return offset / 2 > history.reconciledOffset().orElse(-1)
          || offset < history.startOffset().orElse(0) / 2;
    }

    private static boolean isLikely(Instant time) {
      return time.isAfter(EARLIEST) && time.isBefore(Instant.now().plus(AHEAD));
    }
  }

  /** Takes a number for epoch milliseconds if it looks like them, and like none of the offsets. */
  static @Nullable Bound resolve(
      String option, @Nullable Bound bound, History history, Console console) {
    if (bound instanceof Offset number && number.isEpochMillis() && number.isFarFrom(history)) {
      long timestampMs = number.offset();
      console.note(
          "%s %d is taken as the time %s".formatted(option, timestampMs, Units.time(timestampMs)));
      return new Time(timestampMs, timestampMs);
    }
    return bound;
  }

  /** One millisecond, or the whole of a day. */
  record Time(long firstMs, long lastMs) implements Bound {}

  /**
   * A time of day needs its zone, so that nothing is guessed. A number is an offset here: only the
   * partition's offsets can show that it is a time.
   */
  final class Parser implements CommandLine.ITypeConverter<Bound> {
    /** Leniently, "+HH" also takes +0200 and +02:00. */
    private static final DateTimeFormatter TIME =
        new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    @Override
    public Bound convert(String text) {
      try {
        if (text.matches("\\+?\\d+")) {
          return new Offset(Long.parseLong(text));
        }
        return text.contains(":") ? time(text) : day(LocalDate.parse(text));
      } catch (DateTimeException | NumberFormatException | ArithmeticException e) {
        throw new CommandLine.TypeConversionException(
            "expected an offset of 0 or more, a UTC date such as 2026-03-01, or a time with a zone such as 2026-03-01T12:00:00Z");
      }
    }

    private static Time day(LocalDate date) {
      return new Time(
          date.atTime(LocalTime.MIN).toInstant(ZoneOffset.UTC).toEpochMilli(),
          date.atTime(LocalTime.MAX).toInstant(ZoneOffset.UTC).toEpochMilli());
    }

    /** Also takes the spaces, the comma and the "UTC" that logs put into their times. */
    private static Time time(String text) {
      String iso =
          text.strip()
              .toUpperCase(Locale.ROOT)
              .replaceFirst("(?<=\\d) (?=\\d)", "T")
              .replace(" ", "")
              .replace(',', '.')
              .replaceFirst("UTC$", "Z");
      TemporalAccessor parsed = TIME.parse(iso);
      if (!parsed.isSupported(ChronoField.OFFSET_SECONDS)) {
        throw new CommandLine.TypeConversionException(
            "the time has no zone; write %sZ for UTC, or add the zone's offset as in %s+02:00"
                .formatted(iso, iso));
      }
      long timestampMs = OffsetDateTime.from(parsed).toInstant().toEpochMilli();
      return new Time(timestampMs, timestampMs);
    }
  }
}
