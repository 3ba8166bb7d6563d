package dev.outrider.probe;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.BucketLayout;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Patience;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;

/** Tries what a read needs: credentials, a listing, objects, and the keys that open them. */
public final class BucketProbe {
  public static final List<String> STEPS = List.of("credentials", "list", "get", "keys");

  /**
   * What one probe has found.
   *
   * @param steps the outcome of each of the {@link #STEPS}
   * @param listed whether the store answered the listing
   * @param opened whether there was a manifest that could be read
   */
  public record Result(List<Step> steps, boolean listed, boolean opened) {
    public Verdict verdict() {
      boolean ready = steps.stream().noneMatch(Step::hasFailed);
      Step.Status worst = ready ? Step.Status.NOTICE : Step.Status.FAILED;
      return new Verdict(
          ready,
          steps.stream()
              .filter(step -> step.status() == worst)
              .map(Step::explanation)
              .collect(Collectors.joining("; "))
              .replaceAll("\\p{Cntrl}", "?"));
    }
  }

  private final ObjectStore store;
  private final EngineOptions options;
  private final BlockingCalls calls;

  public BucketProbe(ObjectStore store, BlockingCalls calls, EngineOptions options) {
    this.store = store;
    this.options = options;
    this.calls = calls;
  }

  /** For a caller that probes again by itself. A store that is slow gets a second attempt. */
  public static BucketProbe impatient(ObjectStore store, EngineOptions options) {
    Duration attempt = options.requestTimeout();
    return new BucketProbe(
        store, new BlockingCalls(attempt.multipliedBy(2), attempt, Patience.NONE), options);
  }

  public Result run() throws InterruptedIOException {
    Sample sample;
    try {
      sample = Sample.list(store, calls, options.layout());
    } catch (StoreException e) {
      return new Result(unlisted(e), false, false);
    }
    Step credentials = Step.ok("credentials", "the store accepts them");
    if (sample.segments().isEmpty()) {
      return new Result(
          List.of(
              credentials,
              Step.notice("list", sample.whyEmpty()),
              Step.skipped("get", "there is no segment to read"),
              Step.skipped("keys", "there is no segment to open")),
          true,
          false);
    }
    TrialReads reads = new TrialReads(store, calls, options);
    reads.read(sample.segments());
    return new Result(
        List.of(
            credentials,
            Step.ok("list", "there are segments under the prefix \"" + sample.prefix() + "\""),
            reads.get(),
            reads.keys()),
        true,
        reads.anyOpened());
  }

  private static List<Step> unlisted(StoreException failure) {
    boolean unknown = failure.blamesCredentials();
    return List.of(
        unknown
            ? Step.failed(
                "credentials",
                failure.getMessage(),
                "Correct them in the settings, or in this process's environment or identity")
            : Step.skipped("credentials", "no request has succeeded with them"),
        unknown
            ? Step.skipped("list", "it needs credentials")
            : Step.failed("list", failure, "list the bucket"),
        Step.skipped("get", "it needs a listing"),
        Step.skipped("keys", "it needs a segment"));
  }

  /** Says where no segment is to be found, for a command that has found none. */
  public static String whyEmpty(ObjectStore store, BlockingCalls calls, BucketLayout layout)
      throws InterruptedIOException {
    return Sample.list(store, calls, layout).whyEmpty();
  }
}
