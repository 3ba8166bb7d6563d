package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The packaged sidecar in a process of its own, with the launcher's JVM options. */
public final class ForkedSidecar implements AutoCloseable {
  private static final Pattern READY =
      Pattern.compile("data on (\\S+), admin on ([^\\s\"]+)[\\n\"]");

  private final ForkedJvm jvm;
  private final URI dataUrl;
  private final URI adminUrl;

  /**
   * Starts the sidecar, with its log in {@code folder} and with settings or options, and waits
   * until it has tried its bucket.
   */
  public ForkedSidecar(Path folder, Map<String, String> settings) throws Exception {
    this(folder, settings, List.of());
    jvm.awaitLog(Pattern.compile("Outrider is (not )?ready"));
  }

  /** Starts it with more JVM options, and waits until it listens. */
  public ForkedSidecar(Path folder, Map<String, String> settings, List<String> moreOptions)
      throws Exception {
    List<String> arguments = new ArrayList<>(List.of("dev.outrider.cli.Main", "serve"));
    settings.forEach(
        (key, value) -> arguments.add((key.startsWith("--") ? "" : "--set=") + key + "=" + value));
    jvm =
        new ForkedJvm(
            Files.createDirectories(folder).resolve("sidecar.log"),
            Stream.concat(
                    jvmOptions(folder, arguments.subList(1, arguments.size())).stream(),
                    moreOptions.stream())
                .toList(),
            Checkout.classPath("commands"),
            arguments);
    Matcher ready = jvm.awaitLog(READY);
    // A JSON log escapes slashes.
    dataUrl = URI.create(ready.group(1).replace("\\", ""));
    adminUrl = URI.create(ready.group(2).replace("\\", ""));
  }

  /** Asks the sidecar's own code for its memory options, as the launcher does. */
  private static List<String> jvmOptions(Path folder, List<String> arguments) throws Exception {
    Path printed = Files.createDirectories(folder).resolve("jvm.options");
    List<String> main =
        Stream.concat(Stream.of("dev.outrider.cli.JvmOptions"), arguments.stream()).toList();
    try (ForkedJvm sizer =
        new ForkedJvm(
            printed, List.of("-XX:TieredStopAtLevel=1"), Checkout.classPath("commands"), main)) {
      sizer.awaitSuccess();
    }
    return List.of("@" + Checkout.resolve("config/jvm.options"), "@" + printed);
  }

  /** Waits until it has reached its bucket. */
  public void awaitReady() throws Exception {
    Await.until(
        "the sidecar is ready",
        () ->
            ((HttpURLConnection) adminUrl.resolve("/readyz").toURL().openConnection())
                    .getResponseCode()
                == 200);
  }

  public URI adminUrl() {
    return adminUrl;
  }

  public URI dataUrl() {
    return dataUrl;
  }

  public ProcessHandle process() {
    return jvm.process();
  }

  /** Sends the plugin's notice of an upload, which drops all that is cached of the segment. */
  public void notice(String log, String segment) throws IOException {
    String request =
        "PUT /v1/logs/" + log + "/segments/" + segment + " HTTP/1.1\r\n" + Token.HEADERS + "\r\n";
    try (SocketChannel socket =
        SocketChannel.open(
            dataUrl.getScheme().equals("unix")
                ? UnixDomainSocketAddress.of(dataUrl.getPath())
                : new InetSocketAddress(dataUrl.getHost(), dataUrl.getPort()))) {
      Channels.newOutputStream(socket).write(request.getBytes(UTF_8));
      String status = new BufferedReader(Channels.newReader(socket, UTF_8)).readLine();
      if (!String.valueOf(status).contains(" 204 ")) {
        throw new IOException("the sidecar answered a notice with " + status);
      }
    }
  }

  /** Returns the current value of a metric. */
  public double metric(String series) throws IOException {
    return Prometheus.scrape(adminUrl, series);
  }

  /** Sends SIGTERM, and returns the exit status. */
  public int stop() throws Exception {
    return jvm.stop();
  }

  /** Stops the process, as a long pause would, until the result is closed. */
  public AutoCloseable freeze() throws IOException {
    return jvm.freeze();
  }

  /** Kills the sidecar. */
  @Override
  public void close() {
    jvm.close();
  }
}
