package dev.outrider.engine.read;

import dev.outrider.engine.ahead.EngineParts;
import dev.outrider.engine.ahead.IndexWalks;
import dev.outrider.format.IndexKind;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentKey;
import dev.outrider.memory.Lease;
import dev.outrider.metastore.Metastore;
import java.util.List;
import java.util.Optional;

/** Reads one of a segment's indexes, which counts against the budget until it has been sent. */
public final class IndexReader extends Reader<Optional<Lease>> {
  private final IndexWalks walks;
  private final SegmentKey segment;
  private final IndexKind kind;

  public IndexReader(EngineParts parts, IndexWalks walks, SegmentKey segment, IndexKind kind) {
    super(parts);
    this.walks = walks;
    this.segment = segment;
    this.kind = kind;
  }

  @Override
  void begin() {
    // A broker that enters a segment asks for the offset index first, and then for the others.
    Metastore.Entrance entrance = metastore.enter(segment, kind == IndexKind.OFFSET);
    workingSet.indexes.offer(segment, entrance);
    await(entrance.manifest(), this::read);
  }

  private void read(Manifest manifest) {
    if (manifest.indexBytes(kind) > 0) {
      await(() -> workingSet.indexes.file(manifest, kind), file -> answer(Optional.of(file.get())));
    } else {
      answer(
          manifest.indexes().containsKey(kind)
              ? Optional.of(Lease.join(List.of()))
              : Optional.empty());
    }
    walks.reached(manifest);
  }
}
