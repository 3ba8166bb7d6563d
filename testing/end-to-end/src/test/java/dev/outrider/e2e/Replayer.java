package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.e2e.PluginFixture.Segment;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteResourceNotFoundException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;

/** Reads one partition through a plugin as a broker does, and compares every byte. */
final class Replayer {
  private static final int FETCH_BYTES = 1 << 20;

  /** The broker starts at an entry of the offset index, a batch or two before the one it wants. */
  private static final int STEP_BACK_BYTES = 20_000;

  private static final int READER_THREADS = 10;
  private static final int MAX_FAILURES_IN_A_ROW = 20;

  private final RemoteStorageManager plugin;
  private final List<Segment> segments;
  private int current;
  private int position;
  private long readBytes;
  private int failuresInARow;

  Replayer(RemoteStorageManager plugin, List<Segment> segments) {
    this.plugin = plugin;
    this.segments = segments;
  }

  /** Replays whole partitions, and returns the bytes that they had. */
  static long replay(RemoteStorageManager plugin, List<List<Segment>> logs) throws Exception {
    return replay(plugin, logs, Long.MAX_VALUE);
  }

  /** As in Kafka 4.4, each round fetches from all partitions at once and waits for the slowest. */
  static long replay(RemoteStorageManager plugin, List<List<Segment>> logs, long bytesOfEach)
      throws Exception {
    List<Replayer> all = logs.stream().map(log -> new Replayer(plugin, log)).toList();
    ExecutorService threads = Executors.newFixedThreadPool(READER_THREADS);
    try {
      while (true) {
        List<Callable<Boolean>> round =
            all.stream()
                .filter(one -> one.current < one.segments.size() && one.readBytes < bytesOfEach)
                .<Callable<Boolean>>map(one -> one::tryFetch)
                .toList();
        if (round.isEmpty()) {
          return all.stream().mapToLong(one -> one.readBytes).sum();
        }
        for (var fetch : threads.invokeAll(round)) {
          fetch.get();
        }
      }
    } finally {
      threads.shutdownNow();
    }
  }

  /** A consumer asks again after a failure. */
  private boolean tryFetch() throws Exception {
    try {
      fetch();
      failuresInARow = 0;
      return true;
    } catch (IOException | RemoteStorageException e) {
      if (++failuresInARow == MAX_FAILURES_IN_A_ROW) {
        throw e;
      }
      return false;
    }
  }

  void fetch() throws IOException, RemoteStorageException {
    Segment segment = segments.get(current);
    if (position == 0) {
      readIndexes(segment.metadata());
    }
    int size = segment.metadata().segmentSizeInBytes();
    int from = Math.max(0, position - STEP_BACK_BYTES);
    int to = Math.min(size, position + FETCH_BYTES);
    byte[] expected = new byte[to - from];
    byte[] read = new byte[to - from];
    try (InputStream stream = plugin.fetchLogSegment(segment.metadata(), from);
        RandomAccessFile original =
            new RandomAccessFile(segment.data().logSegment().toFile(), "r")) {
      assertThat(stream.readNBytes(read, 0, read.length)).isEqualTo(read.length);
      original.seek(from);
      original.readFully(expected);
    }
    assertThat(Arrays.mismatch(read, expected))
        .as("the first wrong byte after %d", from)
        .isEqualTo(-1);
    readBytes += to - position;
    position = to % size;
    current += to / size;
  }

  private void readIndexes(RemoteLogSegmentMetadata metadata)
      throws IOException, RemoteStorageException {
    for (IndexType type : List.of(IndexType.OFFSET, IndexType.TIMESTAMP, IndexType.TRANSACTION)) {
      try {
        plugin.fetchIndex(metadata, type).close();
      } catch (RemoteResourceNotFoundException none) {
        assertThat(type).isEqualTo(IndexType.TRANSACTION);
      }
    }
  }
}
