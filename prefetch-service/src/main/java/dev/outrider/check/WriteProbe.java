package dev.outrider.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.engine.EngineOptions;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.Part;
import dev.outrider.store.Retries;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/** Uploads an object of its own, reads it back and deletes it. */
public final class WriteProbe {
  public static final List<String> STEPS = List.of("write", "delete");

  private static final byte[] CONTENT =
      "Written by 'outrider check --write'. It is safe to delete.\n".getBytes(UTF_8);

  private final Store store;
  private final BlockingCalls calls;

  /** Under the prefix, where the plugin's rights are, but in no log's folder. */
  private final String key;

  public WriteProbe(Store store, BlockingCalls calls, EngineOptions options) {
    this.store = store;
    this.calls = calls;
    this.key = options.layout().prefix() + "outrider-check." + UUID.randomUUID();
  }

  /** Returns the outcome of each of the {@link #STEPS}. */
  public List<Step> run() throws InterruptedIOException {
    try {
      calls.call(
          key, () -> store.writer().put(key, new Part(1, 0, List.of(ByteBuffer.wrap(CONTENT)))));
    } catch (StoreException e) {
      // An upload whose answer was lost may have arrived all the same.
      return List.of(
          Step.failed("write", e, "write objects"),
          Retries.mayHelp(e) ? delete() : Step.skipped("delete", "nothing was written"));
    }
    return List.of(readBack(), delete());
  }

  private Step readBack() throws InterruptedIOException {
    try {
      return Arrays.equals(calls.call(key, () -> store.readAll(key, CONTENT.length)), CONTENT)
          ? Step.ok("write", "uploaded " + key + " and read it back")
          : Step.failed(
              "write",
              key + " came back with other bytes",
              "Check any proxy in front of the store");
    } catch (StoreException e) {
      return Step.failed("write", e, "read what they have written");
    }
  }

  private Step delete() throws InterruptedIOException {
    try {
      calls.cleanUp(key, () -> store.writer().delete(key));
      return Step.ok("delete", "the test object is gone");
    } catch (StoreException e) {
      return Step.failed(
          "delete",
          e.getMessage(),
          Step.failed("delete", e, "delete objects").remedy() + "; remove " + key + " by hand");
    }
  }
}
