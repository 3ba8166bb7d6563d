package dev.outrider.cli;

import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import picocli.CommandLine;

/** The value of {@code --from}. */
sealed interface From {
  record Offset(long offset) implements From {}

  record Time(long timestampMs) implements From {}

  /** A number is always an offset, and a time of day needs its zone, so that nothing is guessed. */
  final class Parser implements CommandLine.ITypeConverter<From> {
    @Override
    public From convert(String text) {
      try {
        if (text.matches("\\d+")) {
          return new Offset(Long.parseLong(text));
        }
        OffsetDateTime time =
            text.contains(":")
                ? OffsetDateTime.parse(text.replace(' ', 'T'))
                : LocalDate.parse(text).atStartOfDay().atOffset(ZoneOffset.UTC);
        return new Time(time.toInstant().toEpochMilli());
      } catch (DateTimeParseException | NumberFormatException | ArithmeticException e) {
        throw new CommandLine.TypeConversionException(
            "expected an offset, a UTC date such as 2026-03-01, or a time with a zone such as 2026-03-01T12:00:00Z");
      }
    }
  }
}
