package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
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
              && Stream.of("consumed", "ready", "in_flight")
                  .allMatch(
                      state -> isDrawn("#streams .bar ." + state) && isDrawn("#memory ." + state));
        });
    assertThat(text("#streams td")).isEqualTo("orders");
    assertThat(text("#budget")).isEqualTo("budget 256.0 MiB");
    Files.write(
        Checkout.resolve("end-to-end/target/status-page.png"),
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
}
