package dev.outrider.engine.read;

import dev.outrider.engine.ahead.IndexWalks;
import dev.outrider.engine.pages.Indexes;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.Metastore;
import java.util.List;
import java.util.Optional;

/** Reads one of a segment's indexes, which counts against the budget until it has been sent. */
public final class IndexReader extends Reader<Optional<Lease>> {
  private final Metastore metastore;
  private final Indexes indexes;
  private final IndexWalks walks;
  private final SegmentKey segment;
  private final IndexKind kind;

  public IndexReader(
      EventLoop loop,
      Metastore metastore,
      Indexes indexes,
      IndexWalks walks,
      SegmentKey segment,
      IndexKind kind) {
    super(loop);
    this.metastore = metastore;
    this.indexes = indexes;
    this.walks = walks;
    this.segment = segment;
    this.kind = kind;
  }

  @Override
  void begin() {
    // A broker that enters a segment asks for the offset index first, and then for the others.
    Metastore.Entrance entrance = metastore.enter(segment, kind == IndexKind.OFFSET);
    indexes.offer(segment, entrance);
    await(entrance.manifest(), this::read);
  }

  private void read(Manifest manifest) {
    if (manifest.indexBytes(kind) > 0) {
      await(() -> indexes.file(manifest, kind), file -> answer(Optional.of(file.get())));
    } else {
      answer(
          manifest.indexes().containsKey(kind)
              ? Optional.of(Lease.join(List.of()))
              : Optional.empty());
    }
    walks.reached(manifest);
  }
}
