package dev.outrider.kafka.metrics;

import dev.outrider.kafka.read.NotYetException;
import dev.outrider.kafka.read.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Counts each read once, under the path on which it ended. A read that the sidecar refuses is a
 * direct one, and its time includes the wait for the refusal.
 */
public final class ReadStats {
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

  /** Whether the calling thread's read has reached the engine. */
  private static final ThreadLocal<Boolean> WENT_DIRECT = ThreadLocal.withInitial(() -> false);

  List<Bean> beans() {
    return Stream.of(sidecar, direct).flatMap(path -> path.beans().stream()).toList();
  }

  public interface Read<T> {
    T run() throws IOException;
  }

  public Transport.Range countRange(Read<Transport.Range> read) throws IOException {
    return count(read, Path::records, range -> range.bytes().available());
  }

  public Optional<InputStream> countIndex(Read<Optional<InputStream>> read) throws IOException {
    return count(read, Path::indexes, index -> index.isEmpty() ? 0 : index.get().available());
  }

  private interface Size<T> {
    int of(T answer) throws IOException;
  }

  private <T> T count(Read<T> read, Function<Path, Tally> kind, Size<T> size) throws IOException {
    WENT_DIRECT.set(false);
    long begunNanos = System.nanoTime();
    try {
      T answer = read.run();
      kind.apply(path()).succeeded(begunNanos, size.of(answer));
      return answer;
    } catch (NotYetException e) {
      // Waiting is no failure, and shows as a starved stream.
      throw e;
    } catch (IOException | RuntimeException | Error e) {
      kind.apply(path()).failed();
      throw e;
    }
  }

  /** Notes that the calling thread's read waits for the engine inside the broker. */
  public void wentDirect() {
    WENT_DIRECT.set(true);
  }

  private Path path() {
    return WENT_DIRECT.get() ? direct : sidecar;
  }
}
