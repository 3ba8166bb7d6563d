package dev.outrider.config;

import dev.outrider.setup.Values;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A listener in a broker's file: where this machine reaches it, and where clients are sent. */
record BrokerListener(InetSocketAddress address, InetSocketAddress advertised) {
  private static final Pattern ADDRESS = Pattern.compile("//\\[?(.*?)]?:(\\d{1,5})");

  /** Throws {@link IllegalArgumentException} with a phrase, unless it can be relayed. */
  static BrokerListener toRelay(BrokerFile file, String name) {
    Map<String, String> listeners = byName(file.value("listeners"));
    String own = listeners.get(name);
    if (own == null) {
      throw new IllegalArgumentException(
          "is not among the broker's listeners, " + listeners.keySet());
    }
    checkProtocol(file, name);
    String betweenBrokers =
        Stream.of(
                file.value("inter.broker.listener.name"),
                file.value("security.inter.broker.protocol"))
            .filter(value -> !value.isEmpty())
            .findFirst()
            .orElse("PLAINTEXT");
    Values.require(
        Stream.of(
                betweenBrokers,
                file.value("controller.listener.names"),
                file.value("remote.log.metadata.manager.listener.name"))
            .noneMatch(names -> byName(names).containsKey(name)),
        "the cluster itself uses, and that must not depend on a sidecar; add a listener for replays");
    InetSocketAddress advertised =
        parse(byName(file.value("advertised.listeners")).getOrDefault(name, "//:0"));
    Values.require(
        advertised.getPort() > 0 && !advertised.getHostString().isEmpty(),
        "has no host and port in advertised.listeners; give it those of the Kafka port");
    InetSocketAddress address = parse(own);
    return new BrokerListener(
        List.of("", "0.0.0.0", "::").contains(address.getHostString())
            ? InetSocketAddress.createUnresolved("127.0.0.1", address.getPort())
            : address,
        advertised);
  }

  private static void checkProtocol(BrokerFile file, String name) {
    String protocol =
        byName(file.value("listener.security.protocol.map"))
            .getOrDefault(name, name)
            .toUpperCase(Locale.ROOT);
    if (!protocol.equals("SSL") && !protocol.equals("SASL_SSL")) {
      Values.require(
          protocol.endsWith("PLAINTEXT"), "has no protocol in listener.security.protocol.map");
      return;
    }
    String setting = "listener.name." + name.toLowerCase(Locale.ROOT) + ".ssl.client.auth";
    // Kafka applies the general setting only to listeners without SASL.
    setting = file.value(setting).isEmpty() && protocol.equals("SSL") ? "ssl.client.auth" : setting;
    Values.require(
        List.of("", "none").contains(file.value(setting).toLowerCase(Locale.ROOT)),
        "identifies clients by certificate ("
            + setting
            + "), and that cannot be relayed; add a listener with SASL_PLAINTEXT on loopback");
    throw new IllegalArgumentException(
        "uses TLS, which ends at the sidecar; make it %s on loopback, and set http.tls.certificate.file"
            .formatted(protocol.replace("SSL", "PLAINTEXT")));
  }

  /** Reads entries of the forms {@code NAME:VALUE} and {@code NAME}. */
  private static Map<String, String> byName(String list) {
    Map<String, String> entries = new LinkedHashMap<>();
    for (String entry : list.split(",")) {
      String[] parts = entry.split(":", 2);
      if (!entry.isBlank()) {
        entries.putIfAbsent(
            parts[0].strip().toUpperCase(Locale.ROOT), parts.length == 2 ? parts[1].strip() : "");
      }
    }
    return entries;
  }

  private static InetSocketAddress parse(String address) {
    Matcher parts = ADDRESS.matcher(address);
    Values.require(
        parts.matches() && Integer.parseInt(parts.group(2)) <= 65535,
        "has " + address + " where an address such as //127.0.0.1:9094 belongs");
    return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
  }
}
