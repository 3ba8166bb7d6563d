package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What can never fit in the budget of the plugin's engine is read all the same. */
class PluginOversizeIT extends PluginFixture {
  private static final int READER_THREADS = 10;

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private Map<String, String> settings(boolean compress, boolean encrypt, int chunkBytes)
      throws Exception {
    Map<String, String> settings =
        encrypt ? KeyFiles.rsa(folder, "k").pluginSettings("k") : new HashMap<>();
    settings.put("compression.enabled", Boolean.toString(compress));
    settings.put("chunk.size", Integer.toString(chunkBytes));
    // A hedge is a second download on purpose, and comes or not as the machine is busy.
    settings.put("prefetch.hedge.enabled", "false");
    // Without the optimising compiler, or before it has run, decrypting 128 MiB can take half a
    // minute.
    settings.put("prefetch.read.timeout", "5m");
    return settings;
  }

  /** As many threads as a broker has load it at once. */
  private void assertReadsAnIndexOf(int bytes) throws Exception {
    byte[] index = new byte[bytes];
    new SplittableRandom(1).nextBytes(index);
    Segment small = synthetic(10, 10_000);
    LogSegmentData data = small.data();
    Path file = Files.write(folder.resolve("large"), index);
    Segment segment =
        copy(
            new Segment(
                small.metadata(),
                new LogSegmentData(
                    data.logSegment(),
                    data.offsetIndex(),
                    data.timeIndex(),
                    Optional.of(file),
                    data.producerSnapshotIndex(),
                    data.leaderEpochIndex())));
    plugin.fetchIndex(segment.metadata(), IndexType.OFFSET).close();
    CyclicBarrier allOpen = new CyclicBarrier(READER_THREADS);
    Callable<Void> load =
        () -> {
          try (InputStream in = plugin.fetchIndex(segment.metadata(), IndexType.TRANSACTION)) {
            allOpen.await();
            for (int at = 0; at < bytes; at += 1 << 20) {
              byte[] read = in.readNBytes(1 << 20);
              assertThat(Arrays.mismatch(read, 0, read.length, index, at, at + (1 << 20)))
                  .isEqualTo(-1);
            }
            assertThat(in.read()).isEqualTo(-1);
            return null;
          }
        };
    for (Future<Void> loaded : threads.invokeAll(Collections.nCopies(READER_THREADS, load))) {
      loaded.get();
    }
    assertThat(plugin.fetchLogSegment(segment.metadata(), 0)).hasBinaryContent(segment.bytes());
  }

  /** Each fetch takes 1 MiB, and must not download its whole batch or chunk again. */
  private void assertReplays(List<List<Segment>> logs) throws Exception {
    Replayer.replay(plugin, logs);
    assertThat((double) model.bytesSent() / storedBytes()).isBetween(0.99, 2.0);
  }

  @ParameterizedTest
  @CsvSource({"false,false", "true,true"})
  void indexesBatchesAndChunksLargerThanASmallBudget(boolean compress, boolean encrypt)
      throws Exception {
    Map<String, String> settings = settings(compress, encrypt, 4 << 20);
    settings.put("prefetch.memory.budget", "2MiB");
    configure(false, settings);
    // Each batch needs a larger overdraft than the one before.
    byte[] growing =
        new SyntheticSegment("", 0, 0)
            .append(3, 1, 1000)
            .append(1, 1, 3_000_000)
            .append(1, 1, 12_000_000)
            .bytes();
    assertReplays(List.of(List.of(copy(segmentOf(folder, growing, 4)))));
    configure(false, settings);
    assertReadsAnIndexOf(5 << 20);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("slow")
  void anIndexOf128MibAtTheDefaultBudget(boolean encrypt) throws Exception {
    configure(false, settings(false, encrypt, 4 << 20));
    assertReadsAnIndexOf(128 << 20);
  }

  @Test
  @Tag("slow")
  void aBatchOf100MibAtTheDefaultBudgetWhichHoldsAgainAfterwards() throws Exception {
    configure(false, Map.of());
    assertReplays(List.of(List.of(copy(synthetic(1, 100 << 20)))));
    assertThat(jmx("EngineMemoryBytes")).isGreaterThan(100 << 20);
    Await.until("the overdraft is repaid", () -> jmx("EngineMemoryBytes") <= 96 << 20);
  }

  @ParameterizedTest
  @CsvSource({"true,false", "false,true"})
  @Tag("slow")
  void chunksOf64MibAtTheDefaultBudget(boolean compress, boolean encrypt) throws Exception {
    configure(false, settings(compress, encrypt, 64 << 20));
    assertReplays(tier(1, 1, 8600));
  }
}
