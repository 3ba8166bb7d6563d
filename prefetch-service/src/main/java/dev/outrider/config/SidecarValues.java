package dev.outrider.config;

import static dev.outrider.setup.Values.require;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.setup.PemFiles;
import dev.outrider.setup.Values;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers for the kinds of value that only the sidecar has. */
final class SidecarValues {
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:([\\w.-]+)|\\[([\\p{XDigit}:.]+)]):([1-9]\\d{0,4})");

  private SidecarValues() {}

  static InetAddress host(String text) {
    try {
      return InetAddress.getAllByName(text)[0];
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("an address of this machine, such as 127.0.0.1", e);
    }
  }

  static Map<String, PrivateKey> privateKeys(String text) {
    String expected = "ID=FILE pairs, separated by commas";
    Map<String, PrivateKey> keys = new HashMap<>();
    for (String pair : text.isEmpty() ? new String[0] : text.split(",")) {
      String[] parts = pair.strip().split(" *= *", 2);
      require(parts.length == 2 && !keys.containsKey(parts[0]), expected + ", each id once");
      // Anything else may be a part of a key that was pasted here.
      String which = parts[0].matches("[\\w.-]{1,40}") ? "the id " + parts[0] : "one";
      try {
        keys.put(parts[0], PemFiles.rsaPrivateKey(Path.of(parts[1])));
      } catch (InvalidPathException e) {
        throw new IllegalArgumentException(expected + ", but " + which + " has no path", e);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            expected + ", but " + which + " names a file that " + e.getMessage(), e);
      }
    }
    return keys;
  }

  static List<InetSocketAddress> addresses(String text) {
    List<InetSocketAddress> addresses = new ArrayList<>();
    for (String word : Values.words(text)) {
      Matcher parts = HOST_AND_PORT.matcher(word);
      Values.require(
          parts.matches() && Integer.parseInt(parts.group(3)) <= 65535,
          "addresses such as HOST:9482,HOST:9482");
      addresses.add(
          InetSocketAddress.createUnresolved(
              requireNonNullElse(parts.group(1), parts.group(2)),
              Integer.parseInt(parts.group(3))));
    }
    Values.require(Set.copyOf(addresses).size() == addresses.size(), "each address once");
    return List.copyOf(addresses);
  }

  static InetSocketAddress address(String text) {
    Values.require(HOST_AND_PORT.matcher(text).matches(), "one address such as 127.0.0.1:9094");
    return addresses(text).get(0);
  }

  static Predicate<String> topics(String text) {
    List<String> names = Values.words(text);
    Values.require(
        !names.isEmpty() && names.stream().allMatch(name -> name.matches("[\\w.*-]+")),
        "names of topics such as orders,audit-*");
    return Pattern.compile(String.join("|", names).replace(".", "\\.").replace("*", ".*"))
        .asMatchPredicate();
  }
}
