package dev.outrider.engine.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.cache.Run;
import dev.outrider.engine.FetchOutcome;
import dev.outrider.engine.FetchRequest;
import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.ahead.Read;
import dev.outrider.engine.pages.Target;
import dev.outrider.format.Boundary;
import dev.outrider.format.ByteRange;
import dev.outrider.format.Damage;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.Divergence;
import dev.outrider.metastore.History;
import dev.outrider.metastore.Location;
import dev.outrider.metastore.Metastore.Freshness;
import dev.outrider.metastore.OffsetRange;
import dev.outrider.store.StoreException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads batches by offset, from whichever segment the partition's history assigns it to. */
public final class OffsetReader extends SegmentReader<FetchOutcome> {
  /**
   * Time for a listing and a manifest. Ceding is always safe, so a slow store is not waited for.
   */
  private static final Duration END_PATIENCE = Duration.ofMillis(500);

  private final FetchRequest request;
  private final Set<Freshness> asked = EnumSet.noneOf(Freshness.class);
  private @Nullable OffsetRange lost;

  /** The segment being read. */
  private @Nullable SegmentKey segment;

  /** The last offset that this segment answers for. */
  private long heldUntil;

  public OffsetReader(EngineParts parts, FetchStreams streams, FetchRequest request) {
    super(parts, streams, Read.Kind.BY_OFFSET, null, request.maxBytes());
    this.request = request;
  }

  @Override
  void begin() {
    segment = null;
    await(metastore.history(request.partition(), Freshness.RECENT), this::resolve);
  }

  public PartitionId partition() {
    return request.partition();
  }

  /** Starts over if it is waiting for data, which the new history may have purged or replaced. */
  public void historyChanged(History history) {
    if (segment != null) {
      await(completedFuture(history), this::resolve);
    }
  }

  @Override
  void failed(Throwable failure) {
    if (segment != null && StoreException.isNotFound(failure)) {
      SegmentKey gone = segment;
      segment = null;
      metastore.reportMissing(gone);
      begin();
    } else {
      super.failed(failure);
    }
  }

  @Override
  Damage lostBy(Damage damage) {
    return damage.upTo(heldUntil);
  }

  private void resolve(History history) {
    long offset = request.offset();
    segment = null;
    lost = null;
    if (history.locate(offset) instanceof Location.Purged purged) {
      if (!request.skipPurged()) {
        answer(new FetchOutcome.Purged(purged.startOffset()));
        return;
      }
      lost = new OffsetRange(offset, purged.startOffset() - 1);
      offset = purged.startOffset();
    }
    int epoch = request.lastFetchedEpoch();
    Divergence divergence =
        epoch == LeaderEpochs.NONE ? null : history.divergence(epoch, request.offset());
    if (divergence != null) {
      answer(new FetchOutcome.Diverged(divergence));
    } else if (epoch > history.leaderEpochs().latestEpoch()) {
      // The caller has seen a leader that the bucket has not, whose history replaces what is here.
      cede(history, offset);
    } else {
      read(history, offset);
    }
  }

  private void read(History history, long from) {
    segment = null;
    long offset = from;
    Location location = history.locate(offset);
    while (location instanceof Location.Held held && held.segment().segmentBytes() == 0) {
      offset = held.lastOffset() + 1;
      location = history.locate(offset);
    }
    if (location instanceof Location.Held held) {
      readHeld(history, held, offset);
    } else if (location instanceof Location.Unreadable unreadable) {
      readAgain(unreadable.segment().key());
    } else if (!(location instanceof Location.Missing missing)) {
      cede(history, offset);
    } else if (asked.add(Freshness.REPAIR)) {
      await(metastore.history(request.partition(), Freshness.REPAIR), this::resolve);
    } else {
      answer(new FetchOutcome.MissingSegment(missing.hole()));
    }
  }

  private void readHeld(History history, Location.Held held, long offset) {
    segment = held.segment().key();
    heldUntil = held.lastOffset();
    await(
        metastore.manifest(segment),
        manifest ->
            find(
                manifest,
                new Target.AtOffset(offset),
                run -> {
                  if (run == null || !serve(history, manifest, run, offset, held.lastOffset())) {
                    read(history, held.lastOffset() + 1);
                  }
                }));
  }

  /** Fails with whatever is wrong with a manifest, or goes on if it has been mended. */
  private void readAgain(SegmentKey unreadable) {
    segment = unreadable;
    await(
        metastore.described(unreadable),
        mended -> {
          segment = null;
          metastore.notice(unreadable);
          begin();
        });
  }

  private boolean serve(
      History history, Manifest manifest, Run first, long offset, long lastOffset) {
    Run.Batches batches = first.select(offset, lastOffset, maxBytes, true);
    if (batches == null) {
      return false;
    }
    long from = batches.from();
    Boundary end = batches.end();
    for (Run run = first; end.equals(run.end()); ) {
      run = workingSet.runAt(manifest, end.position());
      Run.Batches more =
          run == null
              ? null
              : run.select(end.nextOffset(), lastOffset, maxBytes - (end.position() - from), false);
      if (run == null || more == null || more.from() != end.position()) {
        break;
      }
      end = more.end();
    }
    Lease bytes = deliver(manifest, new ByteRange(from, end.position()));
    answer(new FetchOutcome.Batches(bytes, end.nextOffset(), history, lost));
    return true;
  }

  private void cede(History history, long offset) {
    if (!asked.add(Freshness.END)) {
      answer(new FetchOutcome.Cede(offset, history, lost));
      return;
    }
    CompletableFuture<History> latest =
        metastore.history(request.partition(), Freshness.END).exceptionally(failure -> history);
    Cancellable patience = loop.schedule(END_PATIENCE, () -> latest.complete(history));
    await(
        latest,
        fresh -> {
          patience.cancel();
          resolve(fresh);
        });
  }
}
