package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.download.SimulatedStore;
import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Damage;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.LeaderEpochs;
import dev.outrider.format.Manifest;
import dev.outrider.format.SegmentCipher;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.SegmentWriter;
import dev.outrider.memory.Lease;
import dev.outrider.memory.Slabs;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** An engine on one segment whose stored log a test damages. Every read checks its bytes. */
final class DamagedSegment {
  enum Format {
    PLAIN,
    COMPRESSED,
    ENCRYPTED,
    BOTH
  }

  private static final KeyPair PAIR = newPair();

  final SimulatedLoop loop = new SimulatedLoop();
  final SimulatedStore store = new SimulatedStore(loop);
  final ChunkIndex chunks;
  private final SyntheticSegment segment;
  private final SegmentKey key;
  private final byte[] bytes;
  private final byte[] stored;
  private ReadEngine engine;

  DamagedSegment(SyntheticSegment segment, Format format, int chunkBytes) throws IOException {
    this.segment = segment;
    this.key = SegmentKey.parse(RandomPartition.PARTITION, segment.name());
    this.bytes = segment.bytes();
    Map<String, byte[]> objects = segment.objects();
    Manifest plain = Manifest.parse(key, objects.get(segment.key(".rsm-manifest")), KeyRing.EMPTY);
    SegmentCipher cipher =
        format == Format.ENCRYPTED || format == Format.BOTH
            ? SegmentCipher.create("k", (RSAPublicKey) PAIR.getPublic())
            : null;
    SegmentWriter writer =
        new SegmentWriter(chunkBytes, format == Format.COMPRESSED || format == Format.BOTH, cipher);
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    ByteArrayOutputStream indexes = new ByteArrayOutputStream();
    chunks = writer.writeLog(new ByteArrayInputStream(bytes), log);
    Map<IndexKind, ByteRange> ranges =
        writer.writeIndexes(
            kind -> {
              ByteRange range = plain.indexes().get(kind);
              return range == null
                  ? null
                  : new ByteArrayInputStream(
                      objects.get(segment.key(".indexes")), (int) range.from(), range.length());
            },
            indexes);
    stored = log.toByteArray();
    store.objects.put(segment.key(".log"), stored);
    store.objects.put(segment.key(".indexes"), indexes.toByteArray());
    store.objects.put(
        segment.key(".rsm-manifest"), new Manifest(plain.info(), chunks, ranges, cipher).toJson());
    restart();
  }

  private static KeyPair newPair() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }

  int storedBytes() {
    return stored.length;
  }

  /** Replaces the log object by a change to its sound bytes. */
  void store(UnaryOperator<byte[]> change) {
    store.objects.put(segment.key(".log"), change.apply(stored.clone()));
  }

  void flip(int bit, int... positions) {
    store(
        log -> {
          for (int position : positions) {
            log[position] = (byte) (log[position] ^ (1 << bit));
          }
          return log;
        });
  }

  /** Begins again with an engine that knows nothing. */
  void restart() {
    if (engine != null) {
      engine.close();
    }
    Duration thirty = Duration.ofSeconds(30);
    int rangeBytes = 128 << 10;
    engine =
        Engines.open(
            store,
            loop,
            new Budget(2 << 20, 1 << 20),
            new PrefetchOptions(
                true,
                2L * rangeBytes,
                4L * rangeBytes,
                rangeBytes,
                rangeBytes,
                4,
                16,
                thirty,
                thirty),
            8,
            Slabs.COLLECTED,
            new KeyRing(Map.of("k", PAIR.getPrivate())));
  }

  /** Returns null if the batch with this offset is served, and otherwise what is lost. */
  Damage fetch(long offset) {
    try {
      FetchOutcome answer =
          loop.await(
              engine.fetch(
                  new FetchRequest(
                      RandomPartition.PARTITION, offset, 1, LeaderEpochs.NONE, false)));
      Batch batch =
          segment.batches().stream()
              .filter(b -> b.lastOffset() >= offset)
              .findFirst()
              .orElseThrow();
      check(batch.position(), ((FetchOutcome.Batches) answer).bytes());
      return null;
    } catch (CorruptException e) {
      return damageOf(e);
    }
  }

  /** Reads all that can be read by position, and returns the damage in between. */
  List<Damage> sweep() {
    List<Damage> found = new ArrayList<>();
    for (int at = 0; at < bytes.length; ) {
      try {
        RangeOutcome answer = loop.await(engine.read(new RangeRequest(key, at, 100_000)));
        at += check(at, ((RangeOutcome.Bytes) answer).bytes());
      } catch (CorruptException e) {
        Damage damage = damageOf(e);
        assertThat(damage.bytes().from()).isEqualTo(at);
        found.add(damage);
        at = (int) damage.bytes().to();
      }
    }
    return found;
  }

  private Damage damageOf(CorruptException failure) {
    assertThat(failure.damage()).as(failure.getMessage()).isNotNull();
    assertThat(failure).hasMessageContainingAll(segment.key(".log"), failure.damage().describe());
    return failure.damage();
  }

  private int check(int position, Lease answer) {
    try (answer) {
      ByteBuffer read = ByteBuffer.allocate(answer.length());
      answer.views().forEach(read::put);
      int length = read.capacity();
      assertThat(Arrays.mismatch(read.array(), 0, length, bytes, position, position + length))
          .as("the first wrong byte, from position %d", position)
          .isEqualTo(-1);
      return length;
    }
  }
}
