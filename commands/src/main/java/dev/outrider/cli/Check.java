package dev.outrider.cli;

import static java.util.Objects.requireNonNull;

import dev.outrider.check.BrokerProbe;
import dev.outrider.check.DiskProbe;
import dev.outrider.check.KafkaPortProbe;
import dev.outrider.check.PrefixProbe;
import dev.outrider.check.RelayProbe;
import dev.outrider.check.SidecarProbe;
import dev.outrider.check.WriteProbe;
import dev.outrider.config.BrokerFile;
import dev.outrider.config.KafkaAddresses;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.disk.DiskCache;
import dev.outrider.probe.BucketProbe;
import dev.outrider.probe.Step;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.Patience;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

/** Tries each thing that reading needs, and says what to do about any that fails. */
@Command(
    name = "check",
    description =
        "Try the settings, the store, the keys and the sidecar; exit with 1 if any fails.")
final class Check implements Callable<Integer> {
  private static final String SETTINGS = "settings";

  @Mixin SettingsOptions settings = new SettingsOptions();

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Option(
      names = "--write",
      description = "Also upload a test object, whole and in parts, and delete it.")
  boolean write;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      description =
          "Properties for Kafka's clients, with which to log in through a Kafka port that relays.")
  @Nullable Path clientFile;

  @ParentCommand @Nullable Main main;

  private final List<Step> steps = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    try {
      Settings loaded = settings.load();
      try (Store store = loaded.store().open()) {
        check(loaded, store);
      }
    } catch (SettingsException e) {
      add(Step.failed(SETTINGS, e.getMessage(), "See docs/configuration.md for each setting"));
      String why = "it needs the settings";
      skip(settings.brokerFile == null ? List.of() : List.of(BrokerProbe.STEP), why);
      skip(BucketProbe.STEPS, why);
      skip(write ? WriteProbe.STEPS : List.of(), why);
      skip(List.of(SidecarProbe.STEP), why);
    }
    boolean passed = steps.stream().noneMatch(Step::hasFailed);
    if (json) {
      JsonArray all = new JsonArray(steps.stream().map(Check::describe).toList());
      console().report(JsonObject.of("passed", passed, "steps", all).encode() + "\n");
    }
    return passed ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  private void check(Settings loaded, Store store) throws IOException {
    KafkaAddresses kafka = KafkaAddresses.of(loaded);
    Map<String, String> client = ClusterOptions.clientSettings(clientFile);
    add(describe(loaded));
    BrokerFile broker = loaded.brokerFile();
    if (broker != null) {
      add(new BrokerProbe(broker, loaded.engineOptions().keys()).run());
    }
    // A store that throttles is the right one. Any other failure is what this command is to report.
    Patience waiting = new Waiting(console(), loaded);
    Duration attempt = loaded.get(SidecarSettings.REQUEST_TIMEOUT);
    BlockingCalls calls =
        new BlockingCalls(
            loaded.get(SidecarSettings.RETRY_TIMEOUT).plus(attempt),
            attempt,
            (failure, waited) ->
                StoreException.isThrottled(failure) && waiting.keepsWaiting(failure, waited));
    BucketProbe.Result bucket = new BucketProbe(store, calls, loaded.engineOptions()).run();
    addAll(bucket.steps());
    if (loaded.prefixSlip().isPresent()) {
      add(new PrefixProbe(store, calls, loaded).run(loaded.prefixSlip().get()));
    }
    if (write && bucket.listed()) {
      addAll(new WriteProbe(store, calls, loaded.engineOptions()).run());
    } else if (write) {
      skip(WriteProbe.STEPS, "it needs a bucket that can be listed");
    }
    DiskCache.Options cache = loaded.engineOptions().disk();
    if (cache != null) {
      add(DiskProbe.run(cache));
    }
    add(new SidecarProbe(loaded).run());
    if (kafka != null && kafka.broker() != null) {
      addAll(new RelayProbe(loaded, kafka, client).run());
    } else if (kafka != null) {
      add(KafkaPortProbe.run(loaded));
    }
  }

  private static Step describe(Settings loaded) {
    String where =
        "%s store, bucket \"%s\", prefix \"%s\""
            .formatted(
                loaded.store().backend().type(),
                loaded.store().bucket(),
                loaded.engineOptions().layout().prefix());
    if (!loaded.slips().isEmpty()) {
      return Step.failed(
          SETTINGS,
          String.join(". ", loaded.slips()),
          "Correct that: a value is taken exactly as it stands");
    }
    List<String> notes = new ArrayList<>(loaded.warnings());
    Optional.ofNullable(loaded.broker()).flatMap(BrokerSettings::ignored).ifPresent(notes::add);
    return notes.isEmpty()
        ? Step.ok(SETTINGS, where)
        : Step.notice(SETTINGS, where + ". " + String.join(". ", notes));
  }

  private static JsonObject describe(Step step) {
    return new JsonObject()
        .put("step", step.name())
        .put("status", step.status().label())
        .put("detail", step.detail())
        .put("remedy", step.remedy());
  }

  private void skip(List<String> names, String why) throws IOException {
    addAll(names.stream().map(name -> Step.skipped(name, why)).toList());
  }

  private void addAll(List<Step> done) throws IOException {
    for (Step step : done) {
      add(step);
    }
  }

  /** Prints at once, because the next step may wait for a store that does not answer. */
  private void add(Step step) throws IOException {
    steps.add(step);
    if (!json) {
      String text = Escapes.line(step.explanation());
      console().report("%-7s  %-11s  %s\n".formatted(step.status().label(), step.name(), text));
    }
  }

  private Console console() {
    return requireNonNull(main).console;
  }
}
