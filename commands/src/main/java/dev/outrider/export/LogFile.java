package dev.outrider.export;

import java.nio.file.Path;
import java.util.Locale;
import java.util.OptionalLong;

/** The files of a partition's folder that Kafka names for an offset. */
enum LogFile {
  RECORDS(".log"),
  OFFSET_INDEX(".index"),
  TIME_INDEX(".timeindex"),
  TRANSACTION_INDEX(".txnindex"),
  PRODUCER_SNAPSHOT(".snapshot");

  private static final int DIGITS = 20;

  private final String suffix;

  LogFile(String suffix) {
    this.suffix = suffix;
  }

  Path in(Path folder, long offset) {
    return folder.resolve(String.format(Locale.ROOT, "%020d%s", offset, suffix));
  }

  /** Returns the offset in a file's name, or nothing if it is none of these files. */
  static OptionalLong offsetOf(Path file) {
    String name = String.valueOf(file.getFileName());
    for (LogFile kind : values()) {
      if (name.length() == DIGITS + kind.suffix.length() && name.endsWith(kind.suffix)) {
        try {
          return OptionalLong.of(Long.parseLong(name, 0, DIGITS, 10));
        } catch (NumberFormatException e) {
          return OptionalLong.empty();
        }
      }
    }
    return OptionalLong.empty();
  }
}
