package dev.outrider.inspect;

import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Finds the uploads that have not ended. Reading needs neither these requests nor their rights, so
 * whatever the store fails to show is a notice.
 */
public final class LeftoverUploads {
  /** S3 tells each upload's size in a request of its own. */
  private static final int SIZES_AT_ONCE = 16;

  private final Store store;
  private final BlockingCalls calls;
  private final Leftover.Sink sink;
  private boolean measuring = true;

  public LeftoverUploads(Store store, BlockingCalls calls, Leftover.Sink sink) {
    this.store = store;
    this.calls = calls;
    this.sink = sink;
  }

  /** Reports all that lie under these key prefixes, and returns whether the store showed them. */
  public boolean find(List<String> prefixes) throws InterruptedIOException {
    try {
      for (String prefix : prefixes) {
        walk(prefix);
      }
      return true;
    } catch (StoreException e) {
      sink.notice("unfinished uploads could not be listed: " + e.getMessage());
      return false;
    }
  }

  private void walk(String prefix) throws InterruptedIOException {
    Advance advance = new Advance(prefix);
    String token = null;
    do {
      String asked = token;
      ListedUpload.Page page =
          calls.call("listing the uploads", () -> store.listUploads(prefix, asked));
      token = page.nextToken();
      // A folder's pages are mostly empty, but every store's token begins with a key.
      advance.check(Objects.requireNonNullElse(token, ""), token);
      report(page.uploads());
    } while (token != null);
  }

  private void report(List<ListedUpload> uploads) throws InterruptedIOException {
    ArrayDeque<CompletableFuture<Long>> asked = new ArrayDeque<>();
    for (int i = 0; i < uploads.size(); i++) {
      while (measuring && asked.size() < SIZES_AT_ONCE && i + asked.size() < uploads.size()) {
        asked.add(uploads.get(i + asked.size()).sizeBytes().get());
      }
      ListedUpload upload = uploads.get(i);
      try {
        report(upload, measuring ? sizeOf(upload, asked.removeFirst()) : null);
      } catch (StoreException e) {
        // One that is not found has ended since it was listed.
        if (e.kind() != StoreException.Kind.NOT_FOUND) {
          measuring = false;
          sink.notice("the sizes of unfinished uploads are not known: " + e.getMessage());
          report(upload, null);
        }
      }
    }
  }

  private Long sizeOf(ListedUpload upload, CompletableFuture<Long> firstAttempt)
      throws InterruptedIOException {
    AtomicBoolean isRetry = new AtomicBoolean();
    return calls.call(
        upload.key(), () -> isRetry.getAndSet(true) ? upload.sizeBytes().get() : firstAttempt);
  }

  private void report(ListedUpload upload, @Nullable Long sizeBytes) {
    String detail =
        upload.id() == null
            ? "its upload has not ended"
            : "the multipart upload " + upload.id() + " has not ended";
    sink.upload(
        new Leftover(
            Leftover.Kind.UPLOAD, upload.key(), sizeBytes, upload.since(), upload.id(), detail),
        upload);
  }
}
