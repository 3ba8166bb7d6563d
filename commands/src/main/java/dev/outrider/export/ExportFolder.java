package dev.outrider.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.outrider.format.PartitionId;
import dev.outrider.setup.Modes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** A partition's folder, known to be this export's own and locked against any other. */
final class ExportFolder implements Closeable {
  private static final String JOURNAL = "outrider-export.json";
  private static final String DRAFT = "outrider-export.draft";
  private static final String LOCK = "outrider-export.lock";
  private static final String EPOCHS = "leader-epoch-checkpoint";
  private static final Set<String> UNNUMBERED = Set.of(JOURNAL, DRAFT, LOCK, EPOCHS);

  /** The records are decrypted. */
  static final String MODE = "rwx------";

  private static final int MAX_NAME_LENGTH = 255;

  private final Path parent;
  private final Journal journal;
  private final FileChannel lock;
  private Path path;

  private ExportFolder(Path parent, Path path, Journal journal, FileChannel lock) {
    this.parent = parent;
    this.path = path;
    this.journal = journal;
    this.lock = lock;
  }

  /** Throws unless the log's folder is absent or an export of it. Changes nothing. */
  static void refuseOthers(Path parent, PartitionId partition) throws IOException {
    Path path = locate(parent, partition);
    if (Files.exists(path, NOFOLLOW_LINKS)) {
      identify(parent, path, partition);
    }
  }

  /** Opens the log's folder, or creates it as unfinished. */
  static ExportFolder open(Path parent, PartitionId partition) throws IOException {
    refuseOthers(parent, partition);
    Path path = Files.createDirectories(locate(parent, partition));
    // Before it has any records, and also if an earlier run left it open.
    Modes.set(path, MODE);
    FileChannel lock =
        FileChannel.open(path.resolve(LOCK), Set.of(CREATE, WRITE), Modes.of(path, "rw-------"));
    try {
      if (!tryLock(lock)) {
        throw new ExportException("another export is writing " + path);
      }
      ExportFolder folder = new ExportFolder(parent, path, identify(parent, path, partition), lock);
      folder.checkSizes();
      if (!Files.exists(path.resolve(JOURNAL))) {
        folder.save();
        Utils.flushDir(parent);
      }
      return folder;
    } catch (IOException | RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  private static boolean tryLock(FileChannel lock) throws IOException {
    try {
      return lock.tryLock() != null;
    } catch (OverlappingFileLockException heldInThisProcess) {
      return false;
    }
  }

  private static Path finishedPath(Path parent, PartitionId partition) {
    return parent.resolve(partition.topic() + "-" + partition.number());
  }

  /** Kafka cannot parse a partition's number from this name, and so will not start on it. */
  private static Path unfinishedPath(Path parent, PartitionId partition) {
    String end = "-" + partition.number() + ".unfinished";
    boolean fits = partition.topic().length() + end.length() <= MAX_NAME_LENGTH;
    return parent.resolve((fits ? partition.topic() : partition.topicId()) + end);
  }

  private static Path locate(Path parent, PartitionId partition) {
    Path finished = finishedPath(parent, partition);
    Path unfinished = unfinishedPath(parent, partition);
    if (!Files.exists(finished, NOFOLLOW_LINKS)) {
      return unfinished;
    }
    if (Files.exists(unfinished, NOFOLLOW_LINKS)) {
      throw refusal(finished, "is in the way of " + unfinished.getFileName());
    }
    return finished;
  }

  private static Journal identify(Path parent, Path path, PartitionId partition)
      throws IOException {
    if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
      throw refusal(path, "is a file or a link");
    }
    boolean namedFinished = path.equals(finishedPath(parent, partition));
    List<Path> files = list(path);
    if (!Files.exists(path.resolve(JOURNAL))) {
      // A run that was killed before its first journal leaves no more than this.
      if (namedFinished || !List.of(path.resolve(LOCK), path.resolve(DRAFT)).containsAll(files)) {
        throw refusal(path, "was not written by an export");
      }
      return new Journal(partition);
    }
    Journal journal;
    try {
      journal = Journal.decode(new String(Files.readAllBytes(path.resolve(JOURNAL)), UTF_8));
    } catch (RuntimeException e) {
      throw refusal(path, "has an " + JOURNAL + " that is damaged, or of another version");
    }
    if (!journal.partition.equals(partition)) {
      throw refusal(path, "is an export of " + journal.partition + ", not of " + partition);
    }
    for (Path file : files) {
      String name = String.valueOf(file.getFileName());
      if (!UNNUMBERED.contains(name) && LogFile.offsetOf(file).isEmpty()) {
        throw refusal(path, "holds " + name + ", so a broker or someone else has used it");
      }
    }
    if (namedFinished && !journal.finished) {
      throw refusal(
          path, "is unfinished, and was renamed from " + unfinishedPath(parent, partition));
    }
    return journal;
  }

  private void checkSizes() throws IOException {
    if (sizeOf(offset -> offset < journal.nextOffset) != journal.bytes
        || (journal.finished
            && sizeOf(offset -> offset >= journal.nextOffset) != journal.closingBytes)) {
      throw refusal(path, "has changed since it was exported");
    }
  }

  private static ExportException refusal(Path path, String why) {
    return new ExportException(
        path + " " + why + "; it was left as it is, so move it away or export into another folder");
  }

  Path path() {
    return path;
  }

  Journal journal() {
    return journal;
  }

  boolean isFinished() {
    return path.equals(finishedPath(parent, journal.partition));
  }

  /** Makes the folder unfinished, and end at its last checkpoint at or before an offset. */
  void cutBack(long offset) throws IOException {
    if (isFinished()) {
      moveTo(unfinishedPath(parent, journal.partition));
    }
    long limit = Math.min(offset, journal.nextOffset);
    List<Path> files = list(path);
    long next =
        files.stream()
            .flatMapToLong(file -> LogFile.offsetOf(file).stream())
            .filter(named -> named <= limit)
            .max()
            .orElse(journal.startOffset);
    journal.nextOffset = next;
    journal.bytes = sizeOf(named -> named < next);
    journal.closingBytes = 0;
    journal.finished = false;
    journal.unskipFrom(next);
    journal.undecided.removeIf(transaction -> transaction.markerOffset() >= next);
    save();
    for (Path file : files) {
      if (LogFile.offsetOf(file).orElse(-1) >= next
          && !file.equals(LogFile.PRODUCER_SNAPSHOT.in(path, next))) {
        Files.delete(file);
      }
    }
    Files.deleteIfExists(path.resolve(EPOCHS));
  }

  /** Records that the current segment's files, and the snapshot at this offset, are synced. */
  void checkpoint(long offset) throws IOException {
    for (LogFile kind : LogFile.values()) {
      Path file = kind.in(path, journal.nextOffset);
      journal.bytes += Files.exists(file) ? Files.size(file) : 0;
    }
    journal.nextOffset = offset;
    Utils.flushDir(path);
    save();
  }

  /** Gives the folder the name that Kafka knows. All its segments must have been synced. */
  void finish() throws IOException {
    // Kafka's format: its version, the number of entries, and each epoch with its first offset.
    String epochs = "0\n1\n" + Restamping.LEADER_EPOCH + " " + journal.startOffset + "\n";
    NewFile.write(path.resolve(EPOCHS), epochs.getBytes(UTF_8));
    journal.closingBytes = sizeOf(offset -> offset >= journal.nextOffset);
    journal.finished = true;
    Utils.flushDir(path);
    save();
    moveTo(finishedPath(parent, journal.partition));
  }

  private void save() throws IOException {
    Path draft = path.resolve(DRAFT);
    Files.deleteIfExists(draft);
    NewFile.write(draft, journal.encode().getBytes(UTF_8));
    Files.move(draft, path.resolve(JOURNAL), ATOMIC_MOVE);
    Utils.flushDir(path);
  }

  private void moveTo(Path target) throws IOException {
    // A rename too, but unlike ATOMIC_MOVE it refuses a target that has appeared meanwhile.
    path = Files.move(path, target);
    Utils.flushDir(parent);
  }

  private long sizeOf(LongPredicate offsets) throws IOException {
    long bytes = 0;
    for (Path file : list(path)) {
      OptionalLong offset = LogFile.offsetOf(file);
      bytes += offset.isPresent() && offsets.test(offset.getAsLong()) ? Files.size(file) : 0;
    }
    return bytes;
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
