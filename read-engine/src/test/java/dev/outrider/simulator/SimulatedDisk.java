package dev.outrider.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.outrider.disk.DiskCache;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** A disk in memory that may be small, is slow or hangs in a storm, and has its files spoilt. */
final class SimulatedDisk {
  final DiskCache.Options options;
  final long memoryBytes;
  private final World world;
  private final Random random;
  private final Path stranger;

  SimulatedDisk(World world, Random random) {
    this.world = world;
    this.random = random;
    long budgetBytes = (32L << 10) << random.nextInt(9);
    memoryBytes = (16L << 10) << random.nextInt(7);
    FileSystem files =
        Jimfs.newFileSystem(
            Configuration.unix().toBuilder()
                .setBlockSize(512)
                .setMaxSize(random.nextInt(5) == 0 ? budgetBytes / 2 : 1L << 30)
                .build());
    Path path = files.getPath("/cache");
    stranger = path.resolve("outrider-cache/notes");
    try {
      Files.createDirectories(stranger.getParent());
      Files.writeString(stranger, "not the cache's");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    options =
        new DiskCache.Options(
            path,
            budgetBytes,
            Duration.ofMinutes(10),
            "simulated://",
            this::run,
            () -> Instant.EPOCH.plusNanos(world.loop.nanoTime()));
  }

  /** The work is done at the last moment, which exposes memory that was given away meanwhile. */
  private void run(Runnable task) {
    boolean hasFault = world.stormy && random.nextInt(400) < world.faultPercent;
    int millis = hasFault && random.nextInt(4) == 0 ? random.nextInt(20_000) : random.nextInt(4);
    world.loop.schedule(
        Duration.ofMillis(millis),
        () -> {
          if (hasFault) {
            spoil();
          }
          task.run();
          if (random.nextInt(20) == 0) {
            assertThat(blocks().stream().mapToLong(SimulatedDisk::sizeOf).sum())
                .as("bytes on the disk")
                .isLessThanOrEqualTo(options.budgetBytes());
          }
        });
  }

  private void spoil() {
    List<Path> blocks = blocks();
    if (blocks.isEmpty()) {
      return;
    }
    Path file = blocks.get(random.nextInt(blocks.size()));
    try {
      byte[] bytes = Files.readAllBytes(file);
      byte[] other = Files.readAllBytes(blocks.get(random.nextInt(blocks.size())));
      int at = random.nextInt(bytes.length + 1);
      switch (random.nextInt(5)) {
        case 0 -> Files.delete(file);
        case 1 -> Files.write(file, Arrays.copyOf(bytes, at));
        case 2 -> Files.write(file, Arrays.copyOf(other, bytes.length));
        case 3 -> Files.write(file, Arrays.copyOf(Arrays.copyOf(bytes, at), bytes.length));
        default -> {
          if (at < bytes.length) {
            bytes[at] ^= (byte) (1 << random.nextInt(8));
            Files.write(file, bytes);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Path> blocks() {
    try (Stream<Path> files = Files.walk(options.path())) {
      return files.filter(file -> file.getNameCount() == 4).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long sizeOf(Path file) {
    try {
      return Files.size(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void checkAtRest(DiskCache.Stats stats) {
    assertThat(stats.memoryBytes()).as("memory of writes that never ended").isZero();
    assertThat(blocks()).as("blocks past their retention").isEmpty();
    assertThat(Files.exists(stranger)).as("a stranger's file is still there").isTrue();
  }

  void close() {
    try {
      options.path().getFileSystem().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
