package dev.outrider.config;

import static dev.outrider.config.SidecarSettings.KAFKA_BROKER;
import static dev.outrider.config.SidecarSettings.KAFKA_HOST;
import static dev.outrider.config.SidecarSettings.KAFKA_LISTENER;
import static dev.outrider.config.SidecarSettings.KAFKA_NODES;
import static dev.outrider.config.SidecarSettings.KAFKA_PORT;
import static dev.outrider.config.SidecarSettings.KAFKA_TOPICS;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.setup.Setting;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Where the Kafka port listens, and what it relays.
 *
 * @param broker null if the port answers everything from the bucket
 * @param advertised where the broker sends clients, if its file says so
 */
public record KafkaAddresses(
    InetSocketAddress own,
    @Nullable InetSocketAddress broker,
    @Nullable InetSocketAddress advertised) {
  /**
   * Returns null if the port is off.
   *
   * @throws SettingsException if the settings cannot work, or promise what a relay cannot keep
   */
  public static @Nullable KafkaAddresses of(Settings settings) {
    settings.atMostOne(KAFKA_BROKER, KAFKA_LISTENER);
    Integer port = settings.find(KAFKA_PORT);
    InetSocketAddress broker = settings.find(KAFKA_BROKER);
    String name = settings.find(KAFKA_LISTENER);
    if (broker == null && name == null) {
      return port == null
          ? null
          : new KafkaAddresses(new InetSocketAddress(settings.get(KAFKA_HOST), port), null, null);
    }
    for (Setting<?> alone : List.of(KAFKA_NODES, KAFKA_TOPICS)) {
      if (settings.isGiven(alone) && settings.isSet(alone)) {
        throw settings.invalid(
            alone,
            "is for a Kafka port without a broker; beside one, its addresses and ACLs decide");
      }
    }
    if (settings.find(SidecarSettings.TLS_CLIENT_CA_FILE) != null) {
      throw settings.invalid(
          SidecarSettings.TLS_CLIENT_CA_FILE,
          "identifies clients by certificate, which cannot be relayed to the broker; remove it, and use SASL");
    }
    KafkaAddresses addresses;
    if (name != null) {
      addresses = ofListener(settings, name);
    } else if (port == null) {
      throw settings.invalid(
          KAFKA_BROKER, "needs kafka.port; set that to the port that the broker advertises");
    } else {
      addresses =
          new KafkaAddresses(new InetSocketAddress(settings.get(KAFKA_HOST), port), broker, null);
    }
    if (addresses.isLoop()) {
      throw settings.invalid(
          name == null ? KAFKA_BROKER : KAFKA_LISTENER,
          "has the Kafka port's own address, %s; the broker must listen on one port, and advertise another for the sidecar"
              .formatted(text(addresses.own())));
    }
    return addresses;
  }

  private static KafkaAddresses ofListener(Settings settings, String name) {
    BrokerFile file = settings.brokerFile();
    if (file == null) {
      throw settings.invalid(
          KAFKA_LISTENER,
          "needs --broker-config; give that, or set kafka.broker and kafka.port instead");
    }
    BrokerListener listener;
    try {
      listener = BrokerListener.toRelay(file, name);
    } catch (IllegalArgumentException e) {
      throw settings.invalid(KAFKA_LISTENER, "names " + name + ", which " + e.getMessage());
    }
    InetSocketAddress advertised = listener.advertised();
    int port = requireNonNullElse(settings.find(KAFKA_PORT), advertised.getPort());
    InetSocketAddress own =
        settings.isGiven(KAFKA_HOST)
            ? new InetSocketAddress(settings.get(KAFKA_HOST), port)
            : new InetSocketAddress(advertised.getHostString(), port);
    if (own.isUnresolved()) {
      throw settings.invalid(
          KAFKA_LISTENER,
          "is advertised at " + text(advertised) + ", a host that is unknown here; set kafka.host");
    }
    return new KafkaAddresses(own, listener.address(), advertised);
  }

  /** A relay to itself would open connections without end. */
  private boolean isLoop() {
    InetAddress target =
        broker == null ? null : new InetSocketAddress(broker.getHostString(), 0).getAddress();
    return target != null
        && requireNonNull(broker).getPort() == own.getPort()
        && covers(own.getAddress(), target);
  }

  /**
   * Returns whether what listens on this machine at {@code bound} is reached at {@code address}.
   */
  public static boolean covers(InetAddress bound, InetAddress address) {
    try {
      return bound.equals(address)
          || (bound.isAnyLocalAddress()
              && (address.isLoopbackAddress()
                  || NetworkInterface.getByInetAddress(address) != null));
    } catch (SocketException e) {
      return false;
    }
  }

  /** Returns {@code HOST:PORT}. */
  public static String text(InetSocketAddress address) {
    return Utils.formatAddress(address.getHostString(), address.getPort());
  }

  /** Returns the {@code HOST:PORT} at which this machine reaches a port of its own. */
  public static String reachableAt(InetAddress host, int port) {
    return Utils.formatAddress(
        (host.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : host).getHostAddress(),
        port);
  }
}
