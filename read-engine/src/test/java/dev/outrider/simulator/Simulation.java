package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.LongStream;

/**
 * The production read path on a simulated clock and store, against a plain model. All chance comes
 * from one seed: a storm of faults, then calm in which every reader must finish, then a replay
 * whose cost is bounded, then rest.
 */
final class Simulation {
  /** Time for the last faults, deadlines and refreshes to pass. */
  private static final Duration SETTLING = Duration.ofMinutes(2);

  /** Several round trips, as if no two answers overlapped. */
  private static final Duration PER_ANSWER = Duration.ofMillis(500);

  /** Longer than a stream keeps its place, and the cache what it leaves. */
  private static final Duration REST = Duration.ofMinutes(21);

  private final World world;
  private final List<ModelPartition> logs = new ArrayList<>();
  private final List<Follower> followers = new ArrayList<>();
  private long answers;

  /** Makes the readers that read by offset. */
  interface Followers {
    Follower create(World world, ModelPartition log, int answers);
  }

  private Simulation(long seed, Followers byOffsets) {
    world = new World(seed);
    Random random = world.random;
    int readers = seed % 250 == 0 ? 1000 : 1 + random.nextInt(random.nextInt(25) == 0 ? 100 : 8);
    world.isCrowded = readers > 20;
    for (int i = random.nextInt(world.isCrowded ? 12 : 3); i >= 0; i--) {
      logs.add(new ModelPartition(world, logs.size()));
    }
    for (int i = 0; i < readers; i++) {
      ModelPartition log = logs.get(random.nextInt(logs.size()));
      boolean byOffset = random.nextInt(3) > 0;
      int most = world.isCrowded ? 12 : byOffset ? 400 : 80;
      followers.add(
          byOffset ? byOffsets.create(world, log, most) : new BrokerFollower(world, log, most));
      answers += most;
    }
  }

  /** Runs {@code -Dseeds=FIRST-LAST}, one seed, or 10,000 {@code new} ones. */
  static void runSeeds(Followers byOffsets) {
    String range = System.getProperty("simulator.seeds", "1-300");
    if (range.equals("new")) {
      long first = Instant.now().getEpochSecond() * 10_000;
      range = first + "-" + (first + 9999);
      System.out.println("Seeds " + range);
    }
    String[] seeds = range.split("-");
    List<AssertionError> failures =
        LongStream.rangeClosed(Long.parseLong(seeds[0]), Long.parseLong(seeds[seeds.length - 1]))
            .parallel()
            .mapToObj(seed -> (AssertionError) catchThrowable(() -> run(seed, byOffsets)))
            .filter(Objects::nonNull)
            .toList();
    if (!failures.isEmpty()) {
      List<String> lines =
          failures.stream()
              .limit(20)
              .map(failure -> failure.getMessage().replaceAll("\\s+", " "))
              .toList();
      throw new AssertionError(
          failures.size() + " seeds failed:\n" + String.join("\n", lines), failures.get(0));
    }
  }

  static long run(long seed) {
    return run(seed, OffsetFollower::new);
  }

  /** Returns the run's trace, or throws what went wrong. */
  private static long run(long seed, Followers byOffsets) {
    Simulation simulation = new Simulation(seed, byOffsets);
    // What a callback throws reaches no caller.
    List<Throwable> uncaught = new ArrayList<>();
    Thread thread = Thread.currentThread();
    thread.setUncaughtExceptionHandler((where, failure) -> uncaught.add(failure));
    try {
      long trace = simulation.run();
      if (!uncaught.isEmpty()) {
        throw new AssertionError("a callback threw", uncaught.get(0));
      }
      return trace;
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "seed "
              + seed
              + " ("
              + simulation.followers.size()
              + " readers, "
              + simulation.world
              + "): "
              + e,
          uncaught.isEmpty() ? e : uncaught.get(0));
    } finally {
      thread.setUncaughtExceptionHandler(null);
    }
  }

  private long run() {
    world.store.snapshot();
    followers.forEach(follower -> world.after(5000, follower::next));
    for (int step = 5 + world.random.nextInt(50); step > 0; step--) {
      world.loop.runFor(Duration.ofMillis(world.random.nextInt(1500)));
      logs.get(world.random.nextInt(logs.size())).act();
      if (world.random.nextInt(15) == 0) {
        world.store.snapshot();
      }
    }
    world.loop.runUntil(() -> logs.stream().noneMatch(ModelPartition::isBusy), SETTLING);
    world.stormy = false;

    List<Follower> reading = new ArrayList<>(followers);
    world.loop.runUntil(
        () -> dropFinished(reading), SETTLING.plus(PER_ANSWER.multipliedBy(answers)));
    if (!reading.isEmpty()) {
      throw new AssertionError(
          "a reader never finished", reading.get(reading.size() - 1).lastFailure);
    }
    // Until their streams have ended, and the answers that sockets hold have been taken.
    world.loop.runFor(Duration.ofMinutes(1));
    CalmReplay.run(world);
    world.loop.runFor(REST);
    world.checkAtRest();
    return world.trace;
  }

  private static boolean dropFinished(List<Follower> reading) {
    while (!reading.isEmpty() && reading.get(reading.size() - 1).done) {
      reading.remove(reading.size() - 1);
    }
    return reading.isEmpty();
  }
}
