package dev.outrider.config;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.PemFiles;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.util.HashMap;
import java.util.Map;

/** Parsers for the kinds of value that only the sidecar has. */
final class SidecarValues {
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
}
