package dev.outrider.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutTest {
  private static final String ID = "-bcdefghijklmnopqrst_-";

  @Test
  void parsesKeysByWidthAlthoughNamesHoldDashes() {
    BucketLayout layout = new BucketLayout("no-slash");
    SegmentKey segment = new SegmentKey(new PartitionId("a-b_c.d-", ID, 7), 42, ID);
    String key = layout.key(segment, ObjectKind.MANIFEST);

    assertThat(key)
        .isEqualTo("no-slasha-b_c.d--" + ID + "/7/00000000000000000042-" + ID + ".rsm-manifest");
    assertThat(layout.parse(key))
        .isEqualTo(new BucketLayout.SegmentObject(segment, ObjectKind.MANIFEST));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "other/t-ID/0/00000000000000000000-ID.log",
        "p/t-ID/0/00000000000000000000-ID.txt",
        "p/t-ID/0/0-ID.log",
        "p/t-ID/00/00000000000000000000-ID.log",
        "p/t-ID/2147483648/00000000000000000000-ID.log",
        "p/t-ID/0/99999999999999999999-ID.log",
        "p/../t-ID/0/00000000000000000000-ID.log",
        "p/",
      })
  void ignoresKeysOutsideTheLayout(String key) {
    assertThat(new BucketLayout("p/").parse(key.replace("ID", ID))).isNull();
  }

  @Test
  void decodesTheDocumentedChunkSizes() {
    assertThat(ChunkSizes.decode("KLUv/SAPeQAAAAAAAwAAAAoBAAoAAAAe")).containsExactly(10, 20, 30);
  }

  @Property(seed = "1", tries = 200)
  void chunkSizesSurviveEncoding(@ForAll long seed, @ForAll @IntRange(min = 1, max = 30) int bits) {
    Random random = new Random(seed);
    int[] sizes = random.ints(random.nextInt(6), 1, 1 << bits).toArray();
    assertThat(ChunkSizes.decode(ChunkSizes.encode(sizes))).isEqualTo(sizes);
  }

  @Test
  void readsLeaderEpochFiles() {
    LeaderEpochs epochs = LeaderEpochs.parse(UTF_8.encode("0\n3\n1 10\n2 20\n5 20\n"));
    assertThat(List.of(9L, 10L, 19L, 20L)).map(epochs::epochAt).containsExactly(-1, 1, 1, 5);
    for (String damaged : List.of("0\n2\n1 10\n", "1\n0\n", "0\n1\nx 1\n", "0\n2\n2 1\n1 2\n")) {
      assertThatThrownBy(() -> LeaderEpochs.parse(UTF_8.encode(damaged)))
          .isInstanceOf(CorruptException.class);
    }
  }
}
