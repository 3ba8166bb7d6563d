package dev.outrider.setup;

/**
 * A setting is unknown, malformed or missing. The message is one line that names it and the fix.
 */
public final class SettingsException extends RuntimeException {
  public SettingsException(String message) {
    super(message.replaceAll("\\p{Cntrl}", "?"));
  }
}
