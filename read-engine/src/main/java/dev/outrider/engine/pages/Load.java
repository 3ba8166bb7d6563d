package dev.outrider.engine.pages;

import dev.outrider.disk.DiskCache;
import dev.outrider.download.Download;
import dev.outrider.download.RangeDownloader;
import dev.outrider.format.BucketLayout;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Priority;
import dev.outrider.store.StoreException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fills a lease from an object, and may then work on it off the loop. It guards the one rule of
 * both steps: memory that another thread is writing cannot be given back.
 */
public final class Load<T> {
  /** Starts loads from the objects of segments. */
  public record Source(
      RangeDownloader downloader, BucketLayout layout, EventLoop loop, @Nullable DiskCache disk) {
    String key(Manifest manifest, ObjectKind kind) {
      return layout.key(manifest.key(), kind);
    }

    /** Says that what was loaded of a segment is damaged, so that the next load asks the store. */
    void doubt(Manifest manifest) {
      if (disk != null) {
        disk.drop(manifest.key());
      }
    }

    Source pastTheDisk() {
      return new Source(downloader, layout, loop, null);
    }

    /** Names the object in a failure that is about its content. */
    Throwable named(Throwable failure, Manifest manifest, ObjectKind kind) {
      return failure instanceof CorruptException e ? e.in(key(manifest, kind)) : failure;
    }
  }

  /** Never completes once {@link #tryCancel} has succeeded. */
  final CompletableFuture<T> result = new CompletableFuture<>();

  private final Download download;
  private boolean downloaded;

  /**
   * {@code then} runs when all bytes are there. The caller keeps {@code into} open until the end.
   */
  Load(
      Source source,
      Manifest manifest,
      ObjectKind kind,
      long position,
      Lease into,
      Priority priority,
      Supplier<CompletableFuture<T>> then) {
    download =
        source
            .downloader()
            .download(
                source.key(manifest, kind),
                position,
                into,
                priority,
                source.disk() == null ? null : source.disk().of(manifest, kind));
    Futures.then(
        download
            .done()
            .thenCompose(
                done -> {
                  downloaded = true;
                  return then.get();
                }),
        result::complete,
        failure -> {
          if (downloaded || StoreException.isNotFound(failure)) {
            source.doubt(manifest);
          }
          result.completeExceptionally(source.named(failure, manifest, kind));
        });
  }

  List<Long> bodyStarts() {
    return download.bodyStarts();
  }

  boolean isOnDisk() {
    return download.isKept();
  }

  void promote() {
    if (!downloaded && !result.isDone()) {
      download.promote();
    }
  }

  /**
   * Returns whether nothing touches the memory any more. What a reader has asked for goes on for
   * the sake of its retry, unless {@code evenDemand}.
   */
  boolean tryCancel(boolean evenDemand) {
    if (result.isDone()) {
      return true;
    }
    if (downloaded || (download.priority() == Priority.DEMAND && !evenDemand)) {
      return false;
    }
    download.cancel();
    return true;
  }
}
