package dev.outrider.inspect;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.BucketLayout;
import dev.outrider.format.CorruptException;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.metastore.Segment;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Retries;
import dev.outrider.store.StoreException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Judges each leftover, and deletes those that may go if it is told to. It keeps no state in the
 * bucket, so a run that is interrupted can be repeated.
 */
public final class Pruning implements Leftover.Sink {
  /** Far longer than any upload, with its retries, can take. */
  static final Duration OLD_ENOUGH = Duration.ofDays(7);

  private static final int DELETES_AT_ONCE = 16;

  /** Hears what becomes of each leftover. */
  public interface Listener {
    /** It has been deleted, or would be. */
    void goes(Leftover leftover);

    void stays(Leftover leftover, String why);

    void notice(String text);
  }

  private final BucketReader bucket;
  private final Cluster.Answer cluster;
  private final @Nullable String named;
  private final boolean deletes;
  private final Listener listener;
  private final Instant cutoff = Instant.now().minus(OLD_ENOUGH);

  /** The objects of one segment without a manifest, which stay or go together. */
  private final List<Leftover> unfinished = new ArrayList<>();

  private @Nullable History history;

  /** {@code named} is the topic as the operator has written it. */
  public Pruning(
      BucketReader bucket,
      Cluster.Answer cluster,
      @Nullable String named,
      boolean deletes,
      Listener listener) {
    this.bucket = bucket;
    this.cluster = cluster;
    this.named = named;
    this.deletes = deletes;
    this.listener = listener;
  }

  /** Returns whether the store showed its unfinished uploads. */
  public boolean run(List<String> prefixes) throws IOException {
    try {
      boolean uploadsChecked =
          new LeftoverUploads(bucket.store(), bucket.calls(), this).find(prefixes);
      new LeftoverObjects(bucket.store(), bucket.calls(), bucket.layout(), cluster.deleted(), this)
          .find(prefixes);
      judgeUnfinished();
      return uploadsChecked;
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }

  @Override
  public void leftover(Leftover leftover) {
    if (leftover.kind() == Leftover.Kind.NO_MANIFEST) {
      if (!unfinished.isEmpty()
          && !objectOf(unfinished.get(0)).segment().equals(objectOf(leftover).segment())) {
        judgeUnfinished();
      }
      unfinished.add(leftover);
    } else if (leftover.kind() != Leftover.Kind.DELETED_TOPIC) {
      listener.stays(leftover, "no broker has written it");
    } else if (leftover.key().startsWith(bucket.layout().prefix() + named + "/")) {
      if (deletes) {
        deleteSegments(leftover.key());
      }
      listener.goes(leftover);
    } else {
      listener.stays(
          leftover,
          "a whole topic goes only when it is named as NAME-ID, since this may be its only copy");
    }
  }

  @Override
  public void upload(Leftover leftover, ListedUpload upload) {
    String why = whyYoung(leftover);
    if (why == null && !isOurs(leftover.key())) {
      why = "it is not of a segment under this prefix";
    }
    if (why != null) {
      listener.stays(leftover, why);
      return;
    }
    if (deletes) {
      call(leftover.key(), upload.abort());
    }
    listener.goes(leftover);
  }

  /** A folder's upload is a hidden file in its partition's folder. */
  private boolean isOurs(String key) {
    String[] names = key.substring(bucket.layout().prefix().length()).split("/", 3);
    return names.length == 3 && PartitionId.parse(names[0] + "/" + names[1]) != null;
  }

  @Override
  public void notice(String text) {
    listener.notice(text);
  }

  private BucketLayout.SegmentObject objectOf(Leftover leftover) {
    return requireNonNull(bucket.layout().parse(leftover.key()));
  }

  private @Nullable String whyYoung(Leftover leftover) {
    Instant since = leftover.since();
    if (since == null) {
      return "the store does not say how old it is";
    }
    return since.isAfter(cutoff)
        ? "it is less than " + OLD_ENOUGH.toDays() + " days old, and may still be finished"
        : null;
  }

  private void judgeUnfinished() {
    String why =
        unfinished.stream().map(this::whyYoung).filter(Objects::nonNull).findFirst().orElse(null);
    for (Leftover object : unfinished) {
      if (why == null && objectOf(object).kind() == ObjectKind.LOG) {
        why = whyNeeded(objectOf(object).segment(), requireNonNull(object.sizeBytes()));
      }
    }
    for (Leftover object : unfinished) {
      if (why != null) {
        listener.stays(object, why);
      } else {
        if (deletes) {
          call(object.key(), () -> bucket.store().writer().delete(object.key()));
        }
        listener.goes(object);
      }
    }
    unfinished.clear();
  }

  /**
   * A log without a manifest may be a whole segment that has lost it, and nothing says where it
   * ends. So it goes only if sound segments hold its first offset, and from there on more than it
   * can. Offsets before the cluster's start need no copy.
   */
  private @Nullable String whyNeeded(SegmentKey orphan, long logBytes) {
    if (history == null || !history.partition().equals(orphan.partition())) {
      history = bucket.history(orphan.partition());
    }
    OffsetRange live = cluster.tiered().get(orphan.partition());
    long first = Math.max(orphan.startOffset(), live == null ? 0 : live.first());
    long coveredBytes = 0;
    long next = first;
    // Its manifest may have come back since the listing, and it is no copy of itself.
    while (history.locate(next) instanceof Location.Held held
        && !held.segment().key().equals(orphan)
        && isSound(held.segment())) {
      Segment segment = held.segment();
      boolean isWhole = segment.startOffset() == next && held.lastOffset() == segment.endOffset();
      boolean isRetry =
          isWhole
              && segment.startOffset() == orphan.startOffset()
              && segment.logBytes() >= logBytes;
      // Another broker cuts its segments elsewhere and may compress them otherwise, so one more
      // must follow.
      if (isRetry || coveredBytes >= logBytes) {
        return null;
      }
      coveredBytes += isWhole ? segment.logBytes() : 0;
      next = held.lastOffset() + 1;
    }
    return "it may be the only copy of offset " + next;
  }

  private boolean isSound(Segment segment) {
    List<Finding> damage = new ArrayList<>();
    try {
      DeepCheck.run(bucket, segment.key(), damage::add);
      return damage.isEmpty();
    } catch (CorruptException | UnsupportedSegmentException | StoreException e) {
      if (Retries.mayHelp(e)) {
        throw e;
      }
      return false;
    }
  }

  /** Manifests go first, so that no segment is ever left with one and without its records. */
  private void deleteSegments(String prefix) {
    for (boolean manifests : new boolean[] {true, false}) {
      List<String> keys = new ArrayList<>();
      Consumer<ListedObject> collect =
          object -> {
            BucketLayout.SegmentObject parsed = bucket.layout().parse(object.key());
            if (parsed != null && (parsed.kind() == ObjectKind.MANIFEST) == manifests) {
              keys.add(object.key());
            }
            if (keys.size() == DELETES_AT_ONCE) {
              deleteAll(keys);
            }
          };
      try {
        LeftoverObjects.walk(bucket.store(), bucket.calls(), prefix, collect);
      } catch (InterruptedIOException e) {
        throw new UncheckedIOException(e);
      }
      deleteAll(keys);
    }
  }

  private void deleteAll(List<String> keys) {
    ObjectWriter writer = bucket.store().writer();
    List<CompletableFuture<Void>> firstAttempts = keys.stream().map(writer::delete).toList();
    for (int i = 0; i < keys.size(); i++) {
      String key = keys.get(i);
      Iterator<CompletableFuture<Void>> first = List.of(firstAttempts.get(i)).iterator();
      call(key, () -> first.hasNext() ? first.next() : writer.delete(key));
    }
    keys.clear();
  }

  private void call(String key, Supplier<CompletableFuture<Void>> attempt) {
    try {
      bucket.calls().call(key, attempt);
    } catch (StoreException e) {
      // Not as the store's own failure, which the search for uploads would take for a mere notice.
      throw new ReadException(
          "cannot delete " + e.getMessage() + "; once that is put right, run this again");
    } catch (InterruptedIOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
