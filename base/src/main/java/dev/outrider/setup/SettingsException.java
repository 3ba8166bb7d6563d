package dev.outrider.setup;

import java.util.regex.Pattern;

/**
 * A setting is unknown, malformed or missing. The message is one line that names it and the fix.
 */
public final class SettingsException extends RuntimeException {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}\\p{Z}&&[^ ]]");

  public SettingsException(String message) {
    super(
        INVISIBLE
            .matcher(message.replaceAll("\\p{Cntrl}", "?"))
            .replaceAll(it -> "<U+%04X>".formatted(it.group().codePointAt(0))));
  }
}
