package dev.outrider.port;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import dev.outrider.loop.Futures;
import dev.outrider.setup.SettingsException;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The groups' offsets, in one file that is replaced whole. A commit is confirmed only once a file
 * that has it is on the disk, and the commits that come during one write share the next.
 */
final class CommittedOffsets {
  private static final Logger LOG = LoggerFactory.getLogger(CommittedOffsets.class);

  static final String FILE = "offsets.json";
  private static final int VERSION = 1;

  /** A broker's limits by default. */
  private static final Duration RETENTION = Duration.ofDays(7);

  private static final int MAX_METADATA_LENGTH = 4096;

  /** The time of a group that goes on committing the same offsets is saved this often. */
  private static final Duration TOUCH_INTERVAL = Duration.ofHours(1);

  /** Room for about 25,000 offsets. */
  private static final long MAX_BYTES = 4 << 20;

  private static final int OVERHEAD_BYTES = 128;

  record Committed(long offset, String metadata) {}

  private static final class OfGroup {
    final Map<PartitionId, Committed> offsets = new LinkedHashMap<>();
    long committedMs;
  }

  private final StateFolder state;
  private final EventLoop loop;
  private final Map<String, OfGroup> groups = new TreeMap<>();
  private long bytes;
  private boolean isChanged;
  private CompletableFuture<Void> writing = completedFuture(null);
  private @Nullable CompletableFuture<Void> next;

  /**
   * Reads the file, if there is one. It throws {@link SettingsException} for one that it cannot
   * use.
   */
  CommittedOffsets(StateFolder state, EventLoop loop) {
    this.state = state;
    this.loop = loop;
    try {
      state.read(FILE).map(JsonObject::new).ifPresent(this::load);
    } catch (DecodeException | ClassCastException | NullPointerException | IOException e) {
      throw new SettingsException(
          state.pathOf(FILE)
              + " cannot be read ("
              + e.getClass().getSimpleName()
              + "); restore it, or remove it to have all groups start afresh");
    }
    isChanged = false;
  }

  private void load(JsonObject file) {
    if (file.getInteger("version") != VERSION) {
      throw new SettingsException(
          state.pathOf(FILE)
              + " is from a later release of Outrider; run that, or set another kafka.state.path");
    }
    for (Object listed : file.getJsonArray("groups")) {
      JsonObject group = (JsonObject) listed;
      String id = requireNonNull(group.getString("id"));
      for (Object offset : group.getJsonArray("offsets")) {
        JsonObject one = (JsonObject) offset;
        PartitionId partition = requireNonNull(PartitionId.parse(one.getString("partition")));
        Committed committed = new Committed(one.getLong("offset"), one.getString("metadata", ""));
        set(id, partition, committed).committedMs = group.getLong("committedMs");
      }
    }
  }

  Set<String> groups() {
    return groups.keySet();
  }

  Map<PartitionId, Committed> of(String id) {
    OfGroup group = groups.get(id);
    return group == null ? Map.of() : group.offsets;
  }

  Errors put(String id, PartitionId partition, long offset, String metadata) {
    Committed committed = new Committed(offset, metadata);
    Committed before = of(id).get(partition);
    if (metadata.length() > MAX_METADATA_LENGTH) {
      return Errors.OFFSET_METADATA_TOO_LARGE;
    } else if (bytes + bytesOf(id, partition, committed) - bytesOf(id, partition, before)
        > Math.max(bytes, MAX_BYTES)) {
      LOG.warn("Refusing a commit of the group {}, because {} is full", id, state.pathOf(FILE));
      return Errors.INVALID_COMMIT_OFFSET_SIZE;
    }
    OfGroup group = set(id, partition, committed);
    long now = System.currentTimeMillis();
    if (!committed.equals(before) || now - group.committedMs > TOUCH_INTERVAL.toMillis()) {
      group.committedMs = now;
      isChanged = true;
    }
    return Errors.NONE;
  }

  private OfGroup set(String id, PartitionId partition, Committed committed) {
    OfGroup group = groups.computeIfAbsent(id, key -> new OfGroup());
    bytes +=
        bytesOf(id, partition, committed)
            - bytesOf(id, partition, group.offsets.put(partition, committed));
    return group;
  }

  private static long bytesOf(String id, PartitionId partition, @Nullable Committed committed) {
    return committed == null
        ? 0
        : OVERHEAD_BYTES + id.length() + partition.topic().length() + committed.metadata().length();
  }

  /**
   * Forgets groups that have long had no members and no commit. It does so only when room is short,
   * since a group that is forgotten starts again wherever its reset policy says.
   */
  void expire(Predicate<String> hasMembers) {
    long oldMs = System.currentTimeMillis() - RETENTION.toMillis();
    for (String id : bytes > MAX_BYTES * 3 / 4 ? List.copyOf(groups.keySet()) : List.<String>of()) {
      OfGroup group = requireNonNull(groups.get(id));
      if (group.committedMs < oldMs && !hasMembers.test(id)) {
        group.offsets.forEach((partition, committed) -> bytes -= bytesOf(id, partition, committed));
        groups.remove(id);
        isChanged = true;
      }
    }
  }

  /** Completes once all that has been put is on the disk. */
  CompletableFuture<Void> saved() {
    if (!isChanged) {
      return writing;
    }
    CompletableFuture<Void> waiting = next;
    if (waiting == null) {
      waiting = writing.exceptionally(failure -> null).thenComposeAsync(before -> write(), loop);
      next = waiting;
    }
    return waiting;
  }

  private CompletableFuture<Void> write() {
    next = null;
    isChanged = false;
    JsonObject file = toJson();
    writing =
        loop.offload(() -> state.replace(FILE, file.encode()))
            .<Void>thenApply(path -> null)
            .whenComplete(
                (done, failure) -> {
                  if (failure != null) {
                    isChanged = true;
                    LOG.warn("Refusing commits, because {}", Futures.cause(failure).getMessage());
                  }
                });
    return writing;
  }

  private JsonObject toJson() {
    JsonArray all = new JsonArray();
    groups.forEach(
        (id, group) -> {
          JsonArray offsets = new JsonArray();
          group.offsets.forEach(
              (partition, one) ->
                  offsets.add(
                      JsonObject.of("partition", partition.toString())
                          .put("offset", one.offset())
                          .put("metadata", one.metadata())));
          all.add(JsonObject.of("id", id, "committedMs", group.committedMs, "offsets", offsets));
        });
    return JsonObject.of("version", VERSION, "groups", all);
  }
}
