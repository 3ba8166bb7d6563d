package dev.outrider.store;

import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An upload that was begun and neither committed nor aborted. It may still be under way.
 *
 * @param key the object that it would become or, in a folder, the hidden file that holds its bytes
 * @param id what the store wants beside the key to abort it, if anything
 * @param since when it was begun or last written to, if the store says
 * @param sizeBytes makes one attempt to learn how much has been sent, which can take a request and
 *     a right of its own. It may fail as {@code NOT_FOUND} if the upload has ended.
 * @param abort makes one attempt to discard it, which succeeds also if it has ended
 */
public record ListedUpload(
    String key,
    @Nullable String id,
    @Nullable Instant since,
    Supplier<CompletableFuture<Long>> sizeBytes,
    Supplier<CompletableFuture<Void>> abort) {
  /** A page of uploads. It may be empty and yet have a next. */
  public record Page(List<ListedUpload> uploads, @Nullable String nextToken) {}
}
