package dev.outrider.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.engine.EngineOptions;
import dev.outrider.probe.Step;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.Retries;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/** Makes each kind of request that the plugin writes with, on an object of its own. */
public final class WriteProbe {
  public static final List<String> STEPS = List.of("write", "delete");

  private static final byte[] CONTENT =
      "Written by 'outrider check --write'. It is safe to delete.\n".getBytes(UTF_8);

  /** A part is this over and over, since its size is the broker's to choose. */
  private static final int FILLER_BYTES = 1 << 20;

  private final Store store;
  private final ObjectWriter writer;
  private final BlockingCalls calls;

  /** Under the prefix, where the plugin's rights are, but in no log's folder. */
  private final String key;

  /** What the request under way needs the right to do. */
  private String right = "write objects";

  private boolean mayExist;

  public WriteProbe(Store store, BlockingCalls calls, EngineOptions options) {
    this.store = store;
    this.writer = store.writer();
    this.calls = calls;
    this.key = options.layout().prefix() + "outrider-check." + UUID.randomUUID();
  }

  /** Returns the outcome of each of the {@link #STEPS}. */
  public List<Step> run() throws InterruptedIOException {
    Step written;
    try {
      written = write();
    } catch (StoreException e) {
      // An upload whose answer was lost may have arrived all the same.
      mayExist |= Retries.mayHelp(e);
      written = Step.failed("write", e, right);
    }
    return List.of(written, mayExist ? delete() : Step.skipped("delete", "nothing was written"));
  }

  private Step write() throws InterruptedIOException {
    calls.call(key, () -> writer.put(key, new Part(1, 0, List.of(ByteBuffer.wrap(CONTENT)))));
    mayExist = true;
    boolean isIntact = hasContentAt(0);

    right = "upload in parts, as any segment of more than " + writer.partBytes() + " bytes is";
    uploadInParts();
    ObjectWriter.Upload abandoned = calls.call(key, () -> writer.begin(key));
    right = "abort an upload in parts";
    calls.cleanUp(key, abandoned::abort);
    return isIntact && hasContentAt(writer.partBytes())
        ? Step.ok("write", "uploaded " + key + ", whole and in parts, and read it back")
        : Step.failed(
            "write", key + " came back with other bytes", "Check any proxy in front of the store");
  }

  private void uploadInParts() throws InterruptedIOException {
    ByteBuffer filler = ByteBuffer.allocate(FILLER_BYTES);
    List<ByteBuffer> first = new ArrayList<>();
    for (int left = writer.partBytes(); left > 0; left -= FILLER_BYTES) {
      first.add(filler.slice(0, Math.min(left, FILLER_BYTES)));
    }
    ObjectWriter.Upload upload = calls.call(key, () -> writer.begin(key));
    try {
      calls.call(key, () -> upload.send(new Part(1, 0, first)));
      calls.call(
          key,
          () -> upload.commit(new Part(2, writer.partBytes(), List.of(ByteBuffer.wrap(CONTENT)))));
    } catch (StoreException e) {
      try {
        calls.cleanUp(key, upload::abort);
      } catch (StoreException too) {
        e.addSuppressed(too);
      }
      throw e;
    }
  }

  private boolean hasContentAt(long position) throws InterruptedIOException {
    right = "read what they have written";
    return Arrays.equals(CONTENT, calls.call(key, () -> store.read(key, position, CONTENT.length)));
  }

  private Step delete() throws InterruptedIOException {
    try {
      return calls.call(key, () -> store.deleteLeavesAVersion(key))
          ? Step.notice(
              "delete",
              "the bucket has versioning, and keeps "
                  + key
                  + " as an earlier version. Retention frees nothing there, unless a lifecycle rule expires earlier versions")
          : Step.ok("delete", "the test object is gone");
    } catch (StoreException e) {
      return e.kind() == StoreException.Kind.NOT_FOUND
          ? Step.skipped("delete", "nothing was written")
          : Step.failed(
              "delete",
              e.getMessage(),
              Step.failed("delete", e, "delete objects").remedy() + "; remove " + key + " by hand");
    }
  }
}
