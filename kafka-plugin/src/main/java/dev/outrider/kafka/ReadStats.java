package dev.outrider.kafka;

import dev.outrider.format.IndexKind;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Counts each read once, under the path on which it ended. A read that the sidecar refuses is a
 * direct one, and its time includes the wait for the refusal.
 */
final class ReadStats {
  private record Path(String name, Tally records, Tally indexes) {
    Path(String name) {
      this(name, new Tally(System::nanoTime), new Tally(System::nanoTime));
    }

    List<Bean> beans() {
      String keys = "type=Reads,path=" + name + ",kind=";
      return List.of(records.bean(keys + "records"), indexes.bean(keys + "index"));
    }
  }

  private final Path sidecar = new Path("sidecar");
  private final Path direct = new Path("direct");

  /**
   * Whether the calling thread's read has reached the engine. A source calls its fallback on the
   * reader's thread.
   */
  private static final ThreadLocal<Boolean> WENT_DIRECT = ThreadLocal.withInitial(() -> false);

  List<Bean> beans() {
    return Stream.of(sidecar, direct).flatMap(path -> path.beans().stream()).toList();
  }

  /**
   * Returns a source that counts its reads.
   *
   * @param inFront puts the sidecar, if there is one, in front of the engine that it is given
   */
  SegmentSource counting(SegmentSource engine, UnaryOperator<SegmentSource> inFront) {
    return new Counted(inFront.apply(new Marked(engine)));
  }

  private Path path() {
    return WENT_DIRECT.get() ? direct : sidecar;
  }

  private static long begin() {
    WENT_DIRECT.set(false);
    return System.nanoTime();
  }

  private final class Counted implements SegmentSource {
    private final SegmentSource source;

    Counted(SegmentSource source) {
      this.source = source;
    }

    @Override
    public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
      long begunNanos = begin();
      try {
        Range range = source.read(segment, ask);
        path().records.succeeded(begunNanos, range.bytes().available());
        return range;
      } catch (IOException | RuntimeException | Error e) {
        path().records.failed();
        throw e;
      }
    }

    @Override
    public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
      long begunNanos = begin();
      try {
        InputStream index = source.index(segment, kind);
        path().indexes.succeeded(begunNanos, index == null ? 0 : index.available());
        return index;
      } catch (IOException | RuntimeException | Error e) {
        path().indexes.failed();
        throw e;
      }
    }

    @Override
    public void notice(StoredSegment segment, boolean exists) {
      source.notice(segment, exists);
    }
  }

  private record Marked(SegmentSource engine) implements SegmentSource {
    @Override
    public Range read(StoredSegment segment, Fetch.Ask ask) throws IOException {
      WENT_DIRECT.set(true);
      return engine.read(segment, ask);
    }

    @Override
    public @Nullable InputStream index(StoredSegment segment, IndexKind kind) throws IOException {
      WENT_DIRECT.set(true);
      return engine.index(segment, kind);
    }

    @Override
    public void notice(StoredSegment segment, boolean exists) {
      engine.notice(segment, exists);
    }
  }
}
