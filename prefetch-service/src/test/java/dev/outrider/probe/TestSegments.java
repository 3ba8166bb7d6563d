package dev.outrider.probe;

import dev.outrider.format.ByteRange;
import dev.outrider.format.ChunkIndex;
import dev.outrider.format.IndexKind;
import dev.outrider.format.KeyRing;
import dev.outrider.format.Manifest;
import dev.outrider.format.PartitionId;
import dev.outrider.format.SegmentCipher;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.SegmentWriter;
import dev.outrider.setup.PemFiles;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.SyntheticSegment;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Small segments of one log, plain or encrypted. */
public final class TestSegments {
  public static final String LOG = "t-" + "A".repeat(22) + "/0";

  private static final Map<String, List<String>> PEMS = new HashMap<>();

  private TestSegments() {}

  /** As {@link KeyFiles#rsa}, but all tests share the pair of a name, since making one is slow. */
  public static synchronized KeyFiles keys(Path folder, String name) throws Exception {
    if (!PEMS.containsKey(name)) {
      KeyFiles made = KeyFiles.rsa(folder, name);
      PEMS.put(
          name, List.of(Files.readString(made.publicPart()), Files.readString(made.privateKey())));
    }
    return new KeyFiles(
        Files.writeString(folder.resolve(name + ".pem"), PEMS.get(name).get(0)),
        Files.writeString(folder.resolve(name + ".key"), PEMS.get(name).get(1)));
  }

  public static SyntheticSegment plain(Path bucket, String prefix, int number) throws IOException {
    return new SyntheticSegment(prefix + LOG, number * 10L, number)
        .append(2, 5, 10)
        .writeTo(bucket);
  }

  public static SyntheticSegment encrypted(Path bucket, int number, String keyId, KeyFiles keys)
      throws IOException {
    SyntheticSegment segment = plain(bucket, "", number);
    rewrite(bucket, segment, new SegmentWriter(1024, false, cipher(keyId, keys)));
    return segment;
  }

  /**
   * Tiers the offsets 1000-1199, and zeroes 1040-1059. The next entry of the offset index is for
   * 1080 to 1089.
   *
   * @param keys encrypt it under the id "k", unless they are null
   */
  public static SyntheticSegment damaged(Path bucket, boolean compress, KeyFiles keys)
      throws IOException {
    SyntheticSegment segment =
        new SyntheticSegment(LOG, 1000, 0).append(20, 10, 100).writeTo(bucket);
    int batchBytes = segment.batches().get(0).bytes().length;
    SegmentCipher cipher = keys == null ? null : cipher("k", keys);
    ChunkIndex chunks =
        rewrite(bucket, segment, new SegmentWriter(2 * batchBytes, compress, cipher));
    ByteRange third = chunks.stored(new ByteRange(4L * batchBytes, 6L * batchBytes));
    Path log = bucket.resolve(segment.key(".log"));
    byte[] bytes = Files.readAllBytes(log);
    Arrays.fill(bytes, (int) third.from(), (int) third.to(), (byte) 0);
    Files.write(log, bytes);
    return segment;
  }

  private static SegmentCipher cipher(String keyId, KeyFiles keys) {
    return SegmentCipher.create(keyId, PemFiles.rsaPublicKey(keys.publicPart()));
  }

  private static ChunkIndex rewrite(Path bucket, SyntheticSegment segment, SegmentWriter writer)
      throws IOException {
    Path manifestFile = bucket.resolve(segment.key(".rsm-manifest"));
    Path indexesFile = bucket.resolve(segment.key(".indexes"));
    SegmentKey key = SegmentKey.parse(PartitionId.parse(LOG), segment.name());
    Manifest plain = Manifest.parse(key, Files.readAllBytes(manifestFile), KeyRing.EMPTY);
    byte[] plainIndexes = Files.readAllBytes(indexesFile);
    try (OutputStream log = Files.newOutputStream(bucket.resolve(segment.key(".log")));
        OutputStream indexes = Files.newOutputStream(indexesFile)) {
      ChunkIndex chunks = writer.writeLog(new ByteArrayInputStream(segment.bytes()), log);
      Map<IndexKind, ByteRange> ranges =
          writer.writeIndexes(
              kind -> {
                ByteRange range = plain.indexes().get(kind);
                return range == null
                    ? null
                    : new ByteArrayInputStream(plainIndexes, (int) range.from(), range.length());
              },
              indexes);
      Files.write(
          manifestFile, new Manifest(plain.info(), chunks, ranges, writer.cipher()).toJson());
      return chunks;
    }
  }
}
