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
        placeBytes, true, 16, neededBytes, Math.max(40, neededBytes), 0, bytesPerSecond, 0);
  }

  private static Shares.Need slow(long aheadBytes, long dueIn) {
    return new Shares.Need(0, true, 100, 0, 100, aheadBytes, 1, dueIn);
  }

  private static List<Long> windows(Shares.Need... needs) {
    return new Shares(List.of(needs), CAPACITY, 0)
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
        .containsExactly(16L, 16L, 500L);
    assertThat(windows(need(0, 0, 1), need(0, 1000, 1))).containsExactly(16L, 600L);
  }

  @Test
  void whatASlowStreamHasAheadIsNotGivenToAnother() {
    assertThat(windows(slow(0, 1), slow(650, 2))).containsExactly(0L, 100L);
  }

  @Test
  void slowStreamsShareAQuarterAndThoseThatAreDueNextHaveItForOneRead() {
    Shares divided =
        new Shares(List.of(slow(0, Rota.MISSED), slow(0, 9), slow(0, 2), slow(0, -1)), CAPACITY, 0);
    assertThat(divided.shares)
        .extracting(share -> share.windowBytes)
        .containsExactly(0L, 0L, 100L, 100L);
    assertThat(divided.shares.subList(2, 4)).allMatch(share -> share.isLent);
    assertThat(new Shares(List.of(slow(0, 9), slow(0, 2)), CAPACITY, 0).shares)
        .as("enough for all")
        .noneMatch(share -> share.isLent);
  }

  @Test
  void slowStreamsDoNotDriveOutWhatIdleOnesHold() {
    List<Shares.Need> needs = Collections.nCopies(2, need(150, 0, 1));
    assertThat(new Shares(needs, CAPACITY, 380).shares)
        .extracting(share -> share.windowBytes)
        .containsExactly(16L, 0L);
  }

  @Test
  void placesThatDoNotAllFitGoWholeToTheOldestAndTheRestAreCounted() {
    Shares divided = new Shares(Collections.nCopies(10, need(100, 1000, 1)), CAPACITY, 0);

    assertThat(divided.shares.subList(0, 7)).allMatch(share -> share.hasPlace);
    assertThat(divided.shares).allMatch(share -> share.windowBytes == 0);
    assertThat(divided.starved).isEqualTo(3);
    assertThat(
            new Shares(Collections.nCopies(10, need(100, 1000, 1)), divided.neededPageBytes + 1, 0)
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
