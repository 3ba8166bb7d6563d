package dev.outrider.engine;

import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * Divides the pages between the streams that are being read, by need.
 *
 * <p>Places come first, since losing one downloads bytes again. Then come windows: for the streams
 * that would be slowed without one, for the others, and last to spare. A place or a least window is
 * of no use in part, so some streams get them whole and the rest get none. Places go to those that
 * came first. Least windows go to those that are due next, and pass on with each read: a consumer
 * of hundreds of partitions waits for any one that lacks a window, but needs only a few at a time.
 */
final class Shares {
  /** The rest of the pages is for demand and for responses being written. */
  private static final double PLACES_FRACTION = 0.875;

  private static final double WINDOWS_FRACTION = 0.75;

  /** Windows that no rate justifies stop here: a slow reader takes long to give one back. */
  private static final double SPARE_FRACTION = 0.5;

  /**
   * What the few streams that are so many times faster than the mean get before others' costly
   * places.
   */
  private static final double FAST_FRACTION = 0.25;

  private static final int FAST_FACTOR = 8;

  /**
   * A stream that needs less than this part of a least window is away for dozens of round trips.
   */
  private static final int SLOW_FACTOR = 16;

  /** The windows of such streams take no more, which leaves room for a fast one to start. */
  private static final double SLOW_FRACTION = 0.25;

  /**
   * What a stream asks for.
   *
   * @param costly whether losing its place would multiply its downloads noticeably
   * @param leastBytes the smallest window that spares its reader a wait; 0 if it should have none
   * @param neededBytes the window that its rate justifies
   * @param wishedBytes the window to have while memory is plentiful
   * @param aheadBytes what it has ahead of its reader already
   * @param dueIn how many reads of other streams are expected before its next
   */
  record Need(
      long placeBytes,
      boolean costly,
      long leastBytes,
      long neededBytes,
      long wishedBytes,
      long aheadBytes,
      long bytesPerSecond,
      long dueIn) {}

  /** What a stream gets. */
  static final class Share {
    final Need need;

    /** What has been counted for it, and is not part of its window yet. */
    private long creditBytes;

    boolean hasPlace;
    long windowBytes;

    /** Whether others wait for its window, which it then has for one read only. */
    boolean isLent;

    private Share(Need need) {
      this.need = need;
    }

    private boolean lacksWindow() {
      return hasPlace && windowBytes == 0 && need.leastBytes() > 0;
    }
  }

  /** In the order of the needs. */
  final List<Share> shares;

  /** How many streams have lost a costly place. */
  final int starved;

  /** The pages in which none would have. */
  final long neededPageBytes;

  private final List<Share> inTurn;
  private long givenBytes;

  /**
   * The needs are those of the oldest stream first.
   *
   * @param idleBytes what idle streams hold. Slow ones do not drive that out: a consumer that is on
   *     its first round of many partitions only seems to have left the first of them.
   */
  Shares(List<Need> needs, long capacityBytes, long idleBytes) {
    shares = needs.stream().map(Share::new).toList();
    inTurn = shares.stream().sorted(Comparator.comparingLong(share -> share.need.dueIn())).toList();
    double meanRate =
        needs.stream()
            .mapToLong(Need::bytesPerSecond)
            .filter(known -> known > 0)
            .average()
            .orElse(0);
    Predicate<Need> isHungry = need -> need.neededBytes() >= need.leastBytes();
    Predicate<Need> isFast = isHungry.and(need -> need.bytesPerSecond() > FAST_FACTOR * meanRate);
    long places = (long) (capacityBytes * PLACES_FRACTION);
    long windows = (long) (capacityBytes * WINDOWS_FRACTION);

    givePlaces(isFast, places);
    long fast = Math.min(places, givenBytes + (long) (capacityBytes * FAST_FRACTION));
    giveLeast(isFast, fast);
    fill(Need::neededBytes, fast);
    long fastWindowBytes = shares.stream().mapToLong(share -> share.windowBytes).sum();
    givePlaces(Need::costly, places);
    fill(Need::neededBytes, windows);
    givePlaces(need -> true, places);
    giveLeast(isHungry, windows);
    fill(Need::neededBytes, windows);
    // Slow readers take long to use up what they have, so it is not promised to other slow ones.
    for (Share share : shares) {
      share.creditBytes = Math.max(0, share.need.aheadBytes() - share.windowBytes);
      givenBytes += share.creditBytes;
    }
    giveLeast(need -> need.neededBytes() >= need.leastBytes() / SLOW_FACTOR, windows);
    // A second read's worth, for a reader that may be back before a GET has ended.
    fill(need -> isHungry.test(need) ? 2 * need.leastBytes() : 0, windows);
    fill(Need::wishedBytes, (long) (capacityBytes * SPARE_FRACTION));
    long slow = (long) (capacityBytes * SLOW_FRACTION);
    giveLeast(need -> true, Math.max(slow, places - idleBytes), slow);
    fill(Need::wishedBytes, slow);

    if (shares.stream().anyMatch(Share::lacksWindow)) {
      shares.forEach(share -> share.isLent = share.windowBytes <= share.need.leastBytes());
    }
    starved = (int) shares.stream().filter(share -> share.need.costly() && !share.hasPlace).count();
    long costlyBytes =
        needs.stream().filter(isFast.or(Need::costly)).mapToLong(Need::placeBytes).sum();
    neededPageBytes = (long) ((costlyBytes + fastWindowBytes) / PLACES_FRACTION);
  }

  private void givePlaces(Predicate<Need> filter, long limitBytes) {
    for (Share share : shares) {
      if (!share.hasPlace
          && filter.test(share.need)
          && givenBytes + share.need.placeBytes() <= limitBytes) {
        share.hasPlace = true;
        givenBytes += share.need.placeBytes();
      }
    }
  }

  private void giveLeast(Predicate<Need> filter, long limitBytes) {
    giveLeast(filter, limitBytes, limitBytes);
  }

  /** Gives out no more than {@code mostBytes}, and stops when all shares reach the limit. */
  private void giveLeast(Predicate<Need> filter, long limitBytes, long mostBytes) {
    long leftBytes = mostBytes;
    for (Share share : inTurn) {
      if (share.lacksWindow()
          && filter.test(share.need)
          && share.need.leastBytes() <= leftBytes
          && givenBytes + share.need.leastBytes() - share.creditBytes <= limitBytes) {
        leftBytes -= share.need.leastBytes();
        grow(share, share.need.leastBytes());
      }
    }
  }

  private void grow(Share share, long bytes) {
    long credited = Math.min(bytes, share.creditBytes);
    share.creditBytes -= credited;
    share.windowBytes += bytes;
    givenBytes += bytes - credited;
  }

  /** Grows the windows equally, each up to its goal, and passes on what a small goal leaves. */
  private void fill(ToLongFunction<Need> goal, long limitBytes) {
    ToLongFunction<Share> lacking = share -> goal.applyAsLong(share.need) - share.windowBytes;
    List<Share> growing =
        shares.stream()
            .filter(share -> share.windowBytes > 0 && lacking.applyAsLong(share) > 0)
            .sorted(Comparator.comparingLong(lacking))
            .toList();
    for (int i = 0; i < growing.size() && givenBytes <= limitBytes; i++) {
      Share share = growing.get(i);
      grow(
          share,
          Math.min(
              lacking.applyAsLong(share),
              share.creditBytes + (limitBytes - givenBytes) / (growing.size() - i)));
    }
  }
}
