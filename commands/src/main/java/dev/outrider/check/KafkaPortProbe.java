package dev.outrider.check;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.probe.Step;
import dev.outrider.sidecar.ClientFiles;
import dev.outrider.sidecar.KafkaListener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.utils.Utils;

/** Uses the Kafka port as a client would, on the settings that it has written for its clients. */
public final class KafkaPortProbe {
  static final String STEP = "kafka";
  private static final int TIMEOUT_MILLIS = 10_000;

  private KafkaPortProbe() {}

  public static Step run(Settings settings) {
    Path file = KafkaListener.statePath(settings).resolve(ClientFiles.JAVA);
    if (Files.notExists(file)) {
      return Step.skipped(
          STEP,
          "the Kafka port has not been started, or not with "
              + file.getParent()
              + " for its state");
    }
    Properties client;
    try {
      client = Utils.loadProps(file.toString());
    } catch (IOException e) {
      return Step.failed(
          STEP, "this user cannot read " + file, "Run this command as the sidecar's user");
    }
    String servers = client.getProperty(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, "");
    List<String> nodes = List.of(servers.split(","));
    List<String> absent = nodes.stream().filter(node -> !listens(node)).toList();
    if (absent.equals(nodes)) {
      return Step.skipped(STEP, "none is running at " + servers);
    } else if (!absent.isEmpty()) {
      return Step.failed(
          STEP,
          "nothing listens at " + String.join(", ", absent) + ", whose partitions cannot be read",
          "Start that node, or correct kafka.nodes on all of them");
    } else if (settings.find(SidecarSettings.TLS_CLIENT_CA_FILE) != null) {
      return Step.skipped(STEP, servers + " wants a client's certificate");
    }
    try {
      return Step.ok(
          STEP,
          "logged in at " + servers + ", where the number of topics is " + countTopics(client));
    } catch (ExecutionException | InterruptedException | KafkaException e) {
      return e.getCause() instanceof SaslAuthenticationException
          ? Step.failed(
              STEP,
              servers + " refuses the password in " + file,
              "Restart the sidecar to have that file written again, and give all nodes the same token")
          : Step.failed(
              STEP,
              servers + " has not listed its topics: " + e.getMessage(),
              "Check that the certificate names this address, and the sidecar's log");
    }
  }

  private static int countTopics(Properties client)
      throws ExecutionException, InterruptedException {
    Admin admin = Admin.create(client);
    try {
      return admin
          .listTopics(new ListTopicsOptions().timeoutMs(TIMEOUT_MILLIS))
          .names()
          .get()
          .size();
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  static boolean listens(String node) {
    Integer port = Utils.getPort(node);
    if (port == null) {
      return false;
    }
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(Utils.getHost(node), port), TIMEOUT_MILLIS);
      return true;
    } catch (IOException e) {
      return false;
    }
  }
}
