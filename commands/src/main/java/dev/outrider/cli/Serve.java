package dev.outrider.cli;

import static java.util.Objects.requireNonNull;

import dev.outrider.config.KafkaAddresses;
import dev.outrider.config.Settings;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.sidecar.ClientFiles;
import dev.outrider.sidecar.KafkaListener;
import dev.outrider.sidecar.Sidecar;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs the sidecar until the process is told to stop. */
@Command(name = "serve", description = "Run the sidecar.")
final class Serve implements Callable<Integer> {
  @Mixin SettingsOptions settings = new SettingsOptions();

  @Override
  public Integer call() throws InterruptedException {
    Settings loaded = settings.load();
    Optional.ofNullable(loaded.broker())
        .flatMap(BrokerSettings::bareSidecar)
        .ifPresent(
            why ->
                LoggerFactory.getLogger(Serve.class)
                    .warn("The broker will not use this sidecar: {}", why));
    Sidecar sidecar = Sidecar.start(loaded);
    Runnable stop =
        () -> {
          sidecar.close();
          // Being told to stop is how this command is done; the JVM would report the signal as a
          // failure.
          Runtime.getRuntime().halt(CommandLine.ExitCode.OK);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop, "outrider-stop"));
    Consumer<String> say =
        Logging.isJson(loaded) ? LoggerFactory.getLogger(Serve.class)::info : System.out::println;
    // Programs wait for this line, and take the rest of it for the admin port's address.
    say.accept(
        "Outrider is serving data on " + sidecar.dataUrl() + ", admin on " + sidecar.adminUrl());
    KafkaListener kafka = sidecar.kafka();
    ClientFiles files = kafka == null ? null : kafka.clientFiles();
    if (kafka != null && files == null) {
      say.accept(
          "Outrider is relaying Kafka's protocol on %s to the broker at %s"
              .formatted(
                  kafka.address(),
                  KafkaAddresses.text(requireNonNull(kafka.addresses().broker()))));
    } else if (kafka != null && files != null) {
      say.accept("Outrider is serving Kafka's protocol on " + kafka.address());
      say.accept("  List its topics with: kcat -F " + forShell(files.kcat()) + " -L");
      say.accept(
          "  Kafka's own tools take: --bootstrap-server "
              + files.bootstrapServers()
              + " --command-config "
              + forShell(files.java()));
    }
    say.accept("Outrider is " + sidecar.awaitVerdict());
    Thread.currentThread().join();
    return CommandLine.ExitCode.OK;
  }

  private static String forShell(Path file) {
    String path = file.toString();
    return path.matches("[\\w./-]+") ? path : "'" + path.replace("'", "'\\''") + "'";
  }
}
