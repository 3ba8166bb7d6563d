package dev.outrider.inspect;

import dev.outrider.store.ListedUpload;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Something that takes room in the bucket, and that no consumer can read.
 *
 * @param key for a deleted topic, what the keys that were counted begin with
 * @param sizeBytes null if the store does not say
 * @param since when it was written or begun; null if the store does not say
 * @param uploadId what S3 wants beside the key to abort an upload
 */
public record Leftover(
    Kind kind,
    String key,
    @Nullable Long sizeBytes,
    @Nullable Instant since,
    @Nullable String uploadId,
    String detail) {
  public enum Kind {
    NO_MANIFEST,
    STRAY,
    UPLOAD,
    DELETED_TOPIC;

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Takes each leftover as it is found, so that none has to be kept. */
  public interface Sink {
    void leftover(Leftover leftover);

    /** Hears what could not be looked at, or what a reader should know before deleting. */
    void notice(String text);

    /** Takes one that is an upload, with the way to abort it. */
    default void upload(Leftover leftover, ListedUpload upload) {
      leftover(leftover);
    }
  }
}
