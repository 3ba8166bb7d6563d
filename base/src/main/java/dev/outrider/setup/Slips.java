package dev.outrider.setup;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds what a value holds that whoever typed it can hardly have meant. It is never corrected,
 * because Kafka, and any other plugin that reads the same file, take it as it stands.
 */
public final class Slips {
  private record Slip(Pattern pattern, String phrase) {
    Slip(String pattern, String phrase) {
      this(Pattern.compile(pattern), phrase);
    }
  }

  private static final List<Slip> ALL =
      List.of(
          new Slip(
              "^[\"'\u201C\u2018].*[\"'\u201D\u2019]$",
              "has quotes, which are a part of its value"),
          new Slip(
              "\\$\\{.*}",
              "has a ${...} variable that is not resolved: that takes a broker's file, in which its provider has a class and is in config.providers, with no space around its name"),
          new Slip("\\s#", "has a comment, which is a part of its value"),
          new Slip(
              "[\u00C2-\u00F4][\u0080-\u00BF]",
              "has a character in UTF-8, which Kafka reads as several of ISO 8859-1"),
          new Slip(
              "[\\p{Cf}\\p{Z}&&[^ ]]", "has an invisible character, such as a no-break space"));

  private Slips() {}

  /** Returns a phrase that follows the setting's name, and does not show the value. */
  public static Optional<String> in(String value) {
    return ALL.stream()
        .filter(slip -> slip.pattern().matcher(value).find())
        .map(Slip::phrase)
        .findFirst();
  }

  /** Returns what to add to a message that refuses this value. */
  public static String hint(String value) {
    return in(value).map(phrase -> "; it " + phrase).orElse("");
  }
}
