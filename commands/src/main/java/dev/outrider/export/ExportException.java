package dev.outrider.export;

/** An export cannot begin or go on. The message says why, and what to do. */
public final class ExportException extends RuntimeException {
  ExportException(String message) {
    super(message);
  }

  ExportException(String message, Throwable cause) {
    super(message, cause);
  }
}
