package dev.outrider.export;

import java.util.Locale;

/** How the operator wants a transaction to end whose outcome the bucket does not show. */
public enum Decision {
  COMMIT,
  ABORT;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
