package dev.outrider.config;

import static dev.outrider.setup.Values.require;

import dev.outrider.format.KeyRing;
import dev.outrider.setup.PemFiles;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.util.HashMap;
import java.util.Map;

/** Parsers for the kinds of value that only the sidecar has. */
final class SidecarValues {
  private SidecarValues() {}

  static String bucket(String text) {
    require(
        !text.contains("/"), "only the bucket's name, without s3://; put any path in s3.prefix");
    require(
        text.matches("[A-Za-z0-9._-]{1,255}"), "a bucket name of letters, digits, dots and dashes");
    return text;
  }

  static String region(String text) {
    require(text.matches("[A-Za-z0-9_-]+"), "a region such as eu-west-1");
    return text;
  }

  static URI url(String text) {
    String expected = "a URL such as https://s3.example.com:9000";
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      require(
          text.matches("(?i)https?://.*")
              && url.getHost() != null
              && url.getPort() <= 65535
              && url.getUserInfo() == null
              && url.getQuery() == null
              && url.getFragment() == null,
          expected);
      return url;
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException(expected, e);
    }
  }

  static InetAddress host(String text) {
    try {
      return InetAddress.getAllByName(text)[0];
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("an address of this machine, such as 127.0.0.1", e);
    }
  }

  static Path path(String text) {
    return Path.of(text).toAbsolutePath();
  }

  static KeyRing keyRing(String text) {
    String expected = "ID=FILE pairs, separated by commas";
    Map<String, PrivateKey> keys = new HashMap<>();
    for (String pair : text.isEmpty() ? new String[0] : text.split(",")) {
      String[] parts = pair.strip().split(" *= *", 2);
      require(parts.length == 2 && !keys.containsKey(parts[0]), expected + ", each id once");
      try {
        keys.put(parts[0], PemFiles.rsaPrivateKey(Path.of(parts[1])));
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            expected + ", but one names a file that " + e.getMessage(), e);
      }
    }
    return new KeyRing(keys);
  }
}
