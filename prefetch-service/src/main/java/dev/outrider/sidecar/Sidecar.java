package dev.outrider.sidecar;

import dev.outrider.config.Access;
import dev.outrider.config.KafkaAddresses;
import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.engine.EngineOptions;
import dev.outrider.http.AdminRoutes;
import dev.outrider.http.FailingReads;
import dev.outrider.http.OwnNames;
import dev.outrider.http.ServedBucket;
import dev.outrider.port.StateFolder;
import dev.outrider.probe.BucketProbe;
import dev.outrider.probe.Verdict;
import dev.outrider.setup.SettingsException;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running sidecar: the read path behind its data and admin ports. */
public final class Sidecar implements AutoCloseable {
  private final ReadPath path;
  private final AdminRoutes admin;
  private final DataPort data;
  private final @Nullable KafkaListener kafka;
  private final URI adminUrl;
  private final Readiness readiness;

  /**
   * Starts a sidecar, and returns once both ports listen.
   *
   * @throws SettingsException if the settings cannot work in this JVM
   * @throws StartException if a port cannot be opened
   */
  public static Sidecar start(Settings settings) {
    KafkaAddresses kafka = KafkaAddresses.of(settings);
    Access access = new Access(settings);
    PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    ReadPath path = new ReadPath(settings.store(), settings.engineOptions(), registry);
    StateFolder state = null;
    try {
      state =
          kafka != null && kafka.broker() == null
              ? new StateFolder(KafkaListener.statePath(settings))
              : null;
      Sidecar sidecar = new Sidecar(settings, access, path, kafka, state, registry);
      sidecar.readiness.start();
      return sidecar;
    } catch (RuntimeException e) {
      path.close();
      if (state != null) {
        state.close();
      }
      throw e;
    }
  }

  private Sidecar(
      Settings settings,
      Access access,
      ReadPath path,
      @Nullable KafkaAddresses kafkaAddresses,
      @Nullable StateFolder state,
      PrometheusMeterRegistry registry) {
    this.path = path;
    Meters meters = new Meters(registry, path, settings);
    LimitMeters.start(registry, path.engine, path.loop);
    EngineOptions options = settings.engineOptions();
    readiness = new Readiness(BucketProbe.impatient(path.bucket, options), Readiness.Pauses.USUAL);
    ServedBucket bucket =
        new ServedBucket(
            settings.store().bucket(), path.layout.prefix(), options.keys(), readiness::now);
    FailingReads failing = new FailingReads(path.loop::nanoTime);
    data = new DataPort(settings, access, bucket, failing, path, registry);
    kafka =
        kafkaAddresses == null
            ? null
            : new KafkaListener(settings, access, kafkaAddresses, state, path, failing, registry);
    admin =
        new AdminRoutes(
            path.engine,
            kafka == null ? List::of : kafka.port::clients,
            meters::scrape,
            readiness::now,
            failing,
            new OwnNames(settings.get(SidecarSettings.ADMIN_HOST)));
    if (settings.get(SidecarSettings.ADMIN_PORT) == data.url.getPort()) {
      // Vert.x would not refuse this, but let the two servers take turns on the port.
      throw new SettingsException(
          "admin.port and http.port are both "
              + data.url.getPort()
              + "; give them different ports");
    }
    adminUrl = AdminPort.listen(settings, path.loop, admin);
  }

  /** Waits until the bucket has been tried once, and returns what {@code /readyz} then said. */
  public Verdict awaitVerdict() {
    return readiness.awaitFirst();
  }

  public URI dataUrl() {
    return data.url;
  }

  /** Returns null unless the Kafka port is on. */
  public @Nullable KafkaListener kafka() {
    return kafka;
  }

  public URI adminUrl() {
    return adminUrl;
  }

  /** Lets the requests in flight finish, and stops. */
  @Override
  public void close() {
    // The state folder stays locked until the loop, which writes to it, has ended.
    try (StateFolder state = kafka == null ? null : kafka.state;
        path) {
      readiness.close();
      if (kafka != null) {
        kafka.stop();
      }
      path.loop.execute(admin::stopping);
      data.drain();
    }
  }
}
