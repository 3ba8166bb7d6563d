package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Latency;
import dev.outrider.testkit.SyntheticSegment;
import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;

/** The status page in headless Chromium. It leaves a screenshot in {@code end-to-end/target}. */
@Tag("deploy")
class StatusPageIT extends RunningSidecar {
  @AutoClose("quit")
  ChromeDriver browser;

  /** Both programs are named, so that Selenium downloads neither. */
  @BeforeEach
  void openBrowser() throws Exception {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(find("chromium"))
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1100,900");
    if (System.getProperty("user.name").equals("root")) {
      // Chromium does not start as root otherwise.
      options.addArguments("--no-sandbox");
    }
    browser =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(new File(find("chromedriver")))
                .build(),
            options);
  }

  private String find(String program) throws Exception {
    return Program.run(folder, "sh", "-c", "command -v " + program).succeeded().strip();
  }

  private String text(String selector) {
    return (String)
        browser.executeScript(
            "return document.querySelector(arguments[0])?.innerText ?? ''", selector);
  }

  private boolean isDrawn(String selector) {
    return (Boolean)
        browser.executeScript(
            "return document.querySelector(arguments[0])?.offsetWidth > 0", selector);
  }

  private void restartAndShow(Map<String, String> settings) {
    sidecar.close();
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings)));
    browser.get(sidecar.adminUrl() + "/");
  }

  /** Replays the partition again and again, in a new sidecar, until the page says this. */
  private void replayUntilItSays(String sentence, Map<String, String> settings) throws Exception {
    Map<String, String> all = bucket.sidecarSettings();
    all.putAll(settings);
    // So that stopping the sidecar need not wait long for the last read.
    all.put("prefetch.read.timeout", "2s");
    restartAndShow(all);
    var fetch = sidecar.dataUrl() + "/v1/logs/" + LOG + "/fetch?maxBytes=200000&offset=";
    ExecutorService consumer = Executors.newSingleThreadExecutor();
    try {
      var unused =
          consumer.submit(
              () -> {
                for (String offset = "0"; ; ) {
                  var answer = Http.get(URI.create(fetch + offset));
                  offset =
                      answer.statusCode() == 204
                          ? "0"
                          : answer.headers().firstValue("Outrider-Next-Offset").orElse(offset);
                }
              });
      Await.until("it says: " + sentence, () -> text("#limit").startsWith(sentence));
    } finally {
      consumer.shutdownNow();
    }
  }

  @Test
  void saysWhetherTheCapTheBudgetOrTheStoreLimitsReplay() throws Exception {
    new SyntheticSegment(LOG, 0, 0).append(2000, 1, 10_000).writeTo(bucket.folder());
    replayUntilItSays(
        "The bandwidth cap limits replay", Map.of("prefetch.bandwidth.max", "100KiB"));

    model.latency(S3Latency.fixed(Duration.ofMillis(200)));
    replayUntilItSays("The memory budget limits replay", Map.of("prefetch.memory.budget", "1MiB"));

    CountDownLatch release = new CountDownLatch(1);
    model.faults(request -> request.gets(".log") ? new S3Fault.Hold(release) : S3Fault.NONE);
    replayUntilItSays("The store limits replay", Map.of());
    release.countDown();
    Await.until("the replay is over", () -> text("#limit").equals("Nothing is replaying."));
  }

  @Test
  void showsTheDiskCacheOnlyIfThereIsOne() throws Exception {
    new SyntheticSegment(LOG, 0, 0).append(200, 1, 10_000).writeTo(bucket.folder());
    browser.get(sidecar.adminUrl() + "/");
    Await.until("it shows the store", () -> !text("#info").isEmpty());
    assertThat(isDrawn("#disk-section")).isFalse();

    Map<String, String> settings = bucket.sidecarSettings();
    settings.put("prefetch.disk.path", folder.toString());
    settings.put("prefetch.disk.budget", "16MiB");
    restartAndShow(settings);
    Http.get(sidecar.dataUrl().resolve("/v1/logs/" + LOG + "/fetch?offset=0"));
    Await.until(
        "it shows the blocks", () -> text("#disk-text").matches("It holds [1-9][0-9.]* [KM]iB.*"));
    assertThat(isDrawn("#disk .ready")).isTrue();
    assertThat(text("#disk-budget")).isEqualTo("budget 16.0 MiB");
  }

  @Test
  void aFolderHasNoRequestCostAndAnyPrefixShowsAsItIs() throws Exception {
    String prefix = "<b>a \"b\" \\n}/";
    restartAndShow(
        Map.of(
            "store.type",
            "filesystem",
            "filesystem.root",
            bucket.folder().toString(),
            "store.prefix",
            prefix,
            "http.socket",
            folder.resolve("data.sock").toString(),
            "admin.port",
            "0"));
    Await.until("it shows the store", () -> !text("#info").isEmpty());
    assertThat(text("#info"))
        .endsWith("store filesystem · folder " + bucket.folder() + " · prefix " + prefix);
    assertThat(isDrawn("#per-byte")).isTrue();
    assertThat(isDrawn("#cost")).isFalse();
    assertThat(text("#prices")).doesNotContain("$");
  }

  @Test
  void followsAReplayLiveAndSaysWhenTheSidecarIsGone() throws Exception {
    List<SyntheticSegment> segments = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      segments.add(
          new SyntheticSegment(LOG, 100L * i, 0).append(100, 1, 10_000).writeTo(bucket.folder()));
    }
    model.faults(
        request ->
            request.gets(segments.get(2).key(".log"))
                ? new S3Fault.Hold(new CountDownLatch(1))
                : S3Fault.NONE);
    browser.get(sidecar.adminUrl() + "/");
    Await.until(
        "it shows an idle sidecar",
        () -> text("#state").equals("ready") && text("#stream-note").startsWith("none"));
    assertThat(text("#delivered")).isEqualTo("0 B/s");
    assertThat(text("#limit")).isEqualTo("Nothing is replaying.");
    assertThat(text("#cost")).isEqualTo("$0.00");
    assertThat(text("#info"))
        .matches("version \\d\\S+ · store s3 · bucket " + bucket.name() + " · no prefix");

    AtomicInteger offset = new AtomicInteger();
    Await.until(
        "it shows the replay",
        () -> {
          Http.get(
              sidecar
                  .dataUrl()
                  .resolve(
                      "/v1/logs/"
                          + LOG
                          + "/fetch?maxBytes=1&offset="
                          + Math.min(99, offset.getAndIncrement())));
          return text("#delivered").matches("[0-9.]+ [KM]iB/s")
              && text("#hit-rate").endsWith("%")
              && text("#limit").startsWith("The consumers limit replay")
              && text("#per-byte").matches("[0-9]+\\.[0-9]{2}")
              && Double.parseDouble(text("#cost").substring(1)) > 0
              && Stream.of("consumed", "ready", "in_flight")
                  .allMatch(
                      state -> isDrawn("#streams .bar ." + state) && isDrawn("#memory ." + state));
        });
    assertThat(text("#streams td")).isEqualTo("orders");
    assertThat(text("#topics")).matches("orders(\t[0-9.]+ \\w+(/s)?){4}\t[0-9.]+\\s*");
    assertThat(text("#prices")).contains("S3 Standard: $0.0004 per 1,000 GETs");
    assertThat(text("#budget")).isEqualTo("budget 256.0 MiB");
    Files.write(
        Checkout.resolve("testing/end-to-end/target/status-page.png"),
        browser.getScreenshotAs(OutputType.BYTES));
    assertThat(browser.manage().logs().get(LogType.BROWSER))
        .as("script errors and blocked assets")
        .isEmpty();
    assertThat(
            (List<?>)
                browser.executeScript(
                    "return performance.getEntriesByType('resource').map(entry => entry.name)"))
        .isNotEmpty()
        .allMatch(url -> url.toString().startsWith(sidecar.adminUrl() + "/"));

    sidecar.close();
    sidecar = null;
    Await.until("it says so", () -> text("#state").contains("does not answer"));

    // The sidecar accepts no such topic, so the page is handed one directly.
    browser.executeScript("showStreams([{log: arguments[0]}])", "<img src=x><b>" + LOG);
    assertThat(text("#streams td")).isEqualTo("<img src=x><b>orders");
    assertThat(browser.findElements(By.cssSelector("#streams img, #streams b"))).isEmpty();
  }

  @Test
  void showsFailingReadsFirstByPartitionAndCause() throws Exception {
    SyntheticSegment damaged =
        new SyntheticSegment(LOG, 0, 0).append(3, 1, 100).writeTo(bucket.folder());
    Files.write(bucket.folder().resolve(damaged.key(".log")), new byte[damaged.bytes().length]);
    for (String log : List.of(LOG, LOG.replace("/0", "/7"))) {
      String path = "/v1/logs/" + log + "/segments/" + damaged.name() + "/log";
      Http.get(sidecar.dataUrl().resolve(path), "Range", "bytes=0-");
    }
    browser.get(sidecar.adminUrl() + "/");
    Await.until("it shows them", () -> isDrawn("#failing"));
    assertThat(text("#failures"))
        .containsSubsequence("orders\t0\tdamaged", "orders\t7\tmissing segment");
    assertThat(text("#limit")).startsWith("Reads are failing");
    Files.write(
        Checkout.resolve("testing/end-to-end/target/failing-reads.png"),
        browser.getScreenshotAs(OutputType.BYTES));
  }
}
