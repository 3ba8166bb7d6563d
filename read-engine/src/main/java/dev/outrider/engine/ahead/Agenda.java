package dev.outrider.engine.ahead;

import dev.outrider.engine.pages.Claim;
import dev.outrider.engine.pages.Want;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.loop.EventLoop;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/**
 * The one rule of reading ahead: download what is needed soonest, and drop what is needed latest.
 *
 * <p>Each stream offers its next range, with the time at which its reader will need that. Ranges
 * that are due within the {@linkplain ReadClock#lead lead} are started in that order, as far as
 * memory allows. Later ones follow only while memory is plentiful.
 *
 * <p>A second download is worse than a wait, so a range that finds no room waits for it. It may
 * take the room of unread bytes only if those are needed many times later, as a reader's are that
 * has left without a word, and only for a fixed part of the bytes that are delivered.
 */
public final class Agenda {
  /** What places, turns and windows may hold. The rest is for demand and for unsent responses. */
  private static final double HELD_FRACTION = 0.75;

  /**
   * Decoding may go this far, or downloads could leave no room to decode them. Places and turns
   * that need more would leave too little for the downloads of readers that wait.
   */
  private static final double MOST_FRACTION = 0.875;

  /** Memory is plentiful while the windows hold less than this. */
  private static final double PLENTIFUL_FRACTION = 0.25;

  /** Unread bytes make way only for a reader that is this many times sooner. */
  private static final int SOONER_FACTOR = 4;

  /** One unread byte may make way for each so many that are delivered. */
  private static final int DELIVERED_PER_DISPLACED = 16;

  /** This pause between two plans keeps planning to about 1% of the loop's time. */
  private static final long PAUSE_NANOS_PER_STREAM = 10_000;

  /** Timers count whole milliseconds. */
  private static final long MIN_PAUSE_NANOS = 1_000_000;

  private record Entry(FetchStream stream, Want want, long nextUse) {}

  final ReadClock clock;
  private final EventLoop loop;
  private final WorkingSet workingSet;
  private final Set<FetchStream> streams = new LinkedHashSet<>();
  private final Runnable planSoon = this::planSoon;
  private boolean isPlanDue;
  private long placesBytes;
  private long windowsBytes;

  /**
   * Displacing bytes moves this time on. No more are displaced until the read clock has passed it.
   */
  private long paidUntil = Long.MIN_VALUE;

  private boolean lacksRoom;
  private boolean isOverfull;

  Agenda(EventLoop loop, ReadClock clock, WorkingSet workingSet) {
    this.loop = loop;
    this.clock = clock;
    this.workingSet = workingSet;
  }

  /** Says that a stream is being read, and that what it wants may have changed. */
  void update(FetchStream stream) {
    streams.add(stream);
    planSoon();
  }

  void remove(FetchStream stream) {
    streams.remove(stream);
  }

  public Set<FetchStream> streams() {
    return streams;
  }

  /** Returns what places, turns and windows may hold together. */
  long limitBytes() {
    return part(HELD_FRACTION);
  }

  /** Returns the pages in which so much could be held. */
  static long pagesFor(long heldBytes) {
    return (long) (heldBytes / HELD_FRACTION);
  }

  /** Returns what the places leave for all windows. */
  long roomBytes() {
    return Math.max(0, limitBytes() - placesBytes);
  }

  /** Returns whether some streams must lose even their places. */
  boolean isOverfull() {
    return isOverfull;
  }

  /** Returns whether a range that is due waits for memory. */
  public boolean lacksRoom() {
    return lacksRoom;
  }

  void planSoon() {
    if (isPlanDue) {
      return;
    }
    isPlanDue = true;
    long pauseNanos = streams.size() * PAUSE_NANOS_PER_STREAM;
    if (pauseNanos < MIN_PAUSE_NANOS) {
      loop.execute(this::plan);
    } else {
      loop.schedule(Duration.ofNanos(pauseNanos), this::plan);
    }
  }

  private void plan() {
    isPlanDue = false;
    lacksRoom = false;
    count();
    long lead = clock.lead();
    Queue<Entry> soonestFirst = new PriorityQueue<>(Comparator.comparingLong(Entry::nextUse));
    streams.forEach(stream -> offer(stream, lead, soonestFirst));
    for (Entry entry = soonestFirst.poll(); entry != null; entry = soonestFirst.poll()) {
      FetchStream stream = entry.stream();
      if (!isWorthStarting(entry, lead) || !hasRoom(entry, lead)) {
        continue;
      }
      windowsBytes -= stream.windowBytes();
      if (!stream.start(entry.want(), planSoon)) {
        return;
      }
      windowsBytes += stream.windowBytes();
      offer(stream, lead, soonestFirst);
    }
  }

  private void count() {
    placesBytes = 0;
    windowsBytes = 0;
    long largestPlaceBytes = 0;
    long neededBytes = 0;
    for (FetchStream stream : streams) {
      largestPlaceBytes = Math.max(largestPlaceBytes, stream.placeBytes());
      placesBytes += stream.placeBytes();
      neededBytes += stream.neededBytes();
      windowsBytes += stream.windowBytes();
    }
    placesBytes -= Math.min(largestPlaceBytes, workingSet.overdraft.takenBytes());
    isOverfull = neededBytes > part(MOST_FRACTION);
    workingSet.setOverfull(isOverfull);
  }

  private void offer(FetchStream stream, long lead, Queue<Entry> queue) {
    Want want = stream.want();
    Entry entry = want == null ? null : new Entry(stream, want, stream.nextUse(want.aheadBytes()));
    if (entry != null && isWorthStarting(entry, lead)) {
      queue.add(entry);
    }
  }

  private boolean isWorthStarting(Entry entry, long lead) {
    return entry.nextUse() <= lead
        || (entry.stream().isInLeastWindow(entry.want())
            && windowsBytes + entry.want().costBytes() <= part(PLENTIFUL_FRACTION));
  }

  private boolean hasRoom(Entry entry, long lead) {
    if (entry.stream().isOwed(entry.want())) {
      return true;
    }
    if (lacksRoom && !entry.want().decodes()) {
      // What comes free is kept for the sooner range, which may be larger.
      return false;
    }
    long limitBytes = entry.want().decodes() ? part(MOST_FRACTION) : limitBytes();
    while (placesBytes + windowsBytes + entry.want().costBytes() > limitBytes) {
      if (entry.nextUse() > lead || lacksRoom) {
        return false;
      }
      lacksRoom =
          !displace(SOONER_FACTOR * Math.max(clock.lastLead(), entry.stream().pace().period()));
    }
    return true;
  }

  /** Gives up the bytes that are needed last, if that is after a time and can be afforded. */
  private boolean displace(long after) {
    // What was delivered long ago pays for half of the pages at most.
    paidUntil = Math.max(paidUntil, clock.now() - DELIVERED_PER_DISPLACED * part(0.5));
    FetchStream last = paidUntil < clock.now() ? Claim.Yielding.neededLast(streams) : null;
    if (last == null || last.lastUse() <= after) {
      return false;
    }
    long heldBytes = placesBytes + windowsBytes;
    last.giveUpLast();
    count();
    paidUntil += DELIVERED_PER_DISPLACED * (heldBytes - placesBytes - windowsBytes);
    return true;
  }

  private long part(double fraction) {
    return (long) (workingSet.capacityBytes() * fraction);
  }
}
