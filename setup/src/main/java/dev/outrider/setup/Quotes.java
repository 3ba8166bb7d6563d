package dev.outrider.setup;

/** Quotes around a value, which a properties file would take for a part of it. */
public final class Quotes {
  private Quotes() {}

  /** Returns the text without the spaces, and then one pair of quotes, around it. */
  public static String strip(String text) {
    return text.strip().replaceFirst("^(?:\"(.*)\"|'(.*)'|\u201C(.*)\u201D)$", "$1$2$3");
  }
}
