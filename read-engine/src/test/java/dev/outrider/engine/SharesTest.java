package dev.outrider.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class SharesTest {
  private static final long CAPACITY = 800;

  private static Shares.Need need(long placeBytes, long neededBytes, long bytesPerSecond) {
    return new Shares.Need(
        placeBytes, true, 16, neededBytes, Math.max(40, neededBytes), 0, bytesPerSecond);
  }

  private static List<Long> windows(Shares.Need... needs) {
    return new Shares(List.of(needs), CAPACITY)
        .shares.stream().map(share -> share.windowBytes).toList();
  }

  @Test
  void hungryStreamsSplitThreeQuartersAndPassOnWhatOneDoesNotNeed() {
    assertThat(windows(need(0, 1000, 1))).containsExactly(600L);
    assertThat(windows(need(0, 1000, 1), need(0, 1000, 1), need(0, 100, 1)))
        .containsExactly(250L, 250L, 100L);
  }

  @Test
  void aSlowStreamGetsWhatItWishesOnlyWhileMemoryIsPlentiful() {
    assertThat(windows(need(0, 0, 1), need(0, 100, 1))).containsExactly(40L, 100L);
    assertThat(windows(need(0, 0, 1), need(0, 1, 1), need(0, 500, 1)))
        .containsExactly(0L, 16L, 500L);
    assertThat(windows(need(0, 0, 1), need(0, 1000, 1))).containsExactly(0L, 600L);
  }

  @Test
  void whatASlowStreamHasAheadIsNotGivenToAnother() {
    Shares.Need holding = new Shares.Need(0, true, 16, 0, 40, 190, 1);

    assertThat(windows(need(0, 0, 1), holding)).containsExactly(0L, 40L);
  }

  @Test
  void placesThatDoNotAllFitGoWholeToTheOldestAndTheRestAreCounted() {
    Shares divided = new Shares(Collections.nCopies(10, need(100, 1000, 1)), CAPACITY);

    assertThat(divided.shares.subList(0, 7)).allMatch(share -> share.hasPlace);
    assertThat(divided.shares).allMatch(share -> share.windowBytes == 0);
    assertThat(divided.starved).isEqualTo(3);
    assertThat(
            new Shares(Collections.nCopies(10, need(100, 1000, 1)), divided.neededPageBytes + 1)
                .starved)
        .isZero();
  }

  @Test
  void aFastNewcomerIsNotShutOutByThePlacesOfManySlowStreams() {
    List<Shares.Need> needs = new ArrayList<>(Collections.nCopies(20, need(100, 0, 1)));
    needs.add(need(100, 1000, 1000));

    assertThat(windows(needs.toArray(Shares.Need[]::new))).last().isEqualTo(200L);
  }
}
