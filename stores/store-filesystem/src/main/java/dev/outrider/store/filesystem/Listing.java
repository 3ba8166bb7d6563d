package dev.outrider.store.filesystem;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The walk for one page, in the order of the keys' UTF-8 bytes.
 *
 * <p>It always takes the least entry that is pending, and only then asks what that is. A folder
 * goes back in line with a slash added, because {@code a.x} comes after {@code a} but before {@code
 * a/b}. So it opens only the folders, and examines only the files, that the page reaches. The token
 * is the key of the first entry that was not taken.
 */
final class Listing {
  private static final int PAGE_KEYS = 1000;

  /** Bounds the memory that a folder of any size takes. */
  private static final int MAX_PENDING = 2 * PAGE_KEYS;

  /** What the folders of topics and partitions are called. */
  private static final Pattern HOLDS_SEGMENTS = Pattern.compile("(?s).*-[\\w-]{22}(/\\d+)?");

  /** Nothing at or below an entry has a lesser key. In a folder, names are added to the key. */
  private record Entry(String key, byte[] order, Path path, boolean isFolder) {
    Entry(String key, Path path, boolean isFolder) {
      this(key, key.getBytes(UTF_8), path, isFolder);
    }
  }

  private static final Comparator<Entry> BY_KEY =
      Comparator.comparing(Entry::order, Arrays::compareUnsigned);

  private static final Comparator<Entry> ORDER = BY_KEY.thenComparing(Entry::isFolder);

  private final Root root;
  private final String prefix;
  private final Entry from;
  private final boolean withDrafts;
  private final TreeSet<Entry> pending = new TreeSet<>(ORDER);
  private final List<ListedObject> objects = new ArrayList<>();

  /** The least entry for which there was no room. The page must end before it. */
  private @Nullable Entry dropped;

  /** Lists the keys that begin with {@code prefix} and are not less than {@code from}. */
  Listing(Root root, String prefix, String from, boolean withDrafts) {
    this.withDrafts = withDrafts;
    this.root = root;
    this.prefix = prefix;
    this.from = new Entry(from, root.path(), false);
  }

  Page page() throws IOException {
    int slash = prefix.lastIndexOf('/');
    Path start = slash < 0 ? root.path() : root.fileOf(prefix.substring(0, slash));
    if (root.hasFolder(start)) {
      open(new Entry(prefix.substring(0, slash + 1), start, true));
    }
    while (objects.size() < PAGE_KEYS && !pending.isEmpty()) {
      take(requireNonNull(pending.pollFirst()));
    }
    // Entries that went with the whole share were not deleted.
    root.check();
    Entry next = pending.isEmpty() ? dropped : pending.first();
    return new Page(List.copyOf(objects), next == null ? null : next.key());
  }

  private void take(Entry entry) throws IOException {
    Path path = entry.path();
    if (entry.isFolder()) {
      if (Root.examine(path) != null) {
        open(entry);
      }
      return;
    }
    BasicFileAttributes found = Root.attributesOf(path);
    if (found == null) {
      return;
    }
    // What cannot be entered is listed as an object, which shows it as a stray. Where segments
    // should be, that would hide them, so there it is tried and fails the listing.
    boolean isEntered =
        HOLDS_SEGMENTS.matcher(entry.key()).matches()
            ? found.isDirectory() || found.isSymbolicLink()
            : found.isDirectory() && !isClosed(path);
    if (isEntered) {
      add(new Entry(entry.key() + "/", path, true));
    } else if (BY_KEY.compare(entry, from) >= 0) {
      objects.add(
          new ListedObject(entry.key(), found.size(), found.lastModifiedTime().toInstant()));
    }
  }

  /** A folder that a delete has just removed is not closed. */
  private static boolean isClosed(Path folder) throws IOException {
    try {
      folder.getFileSystem().provider().checkAccess(folder, AccessMode.READ, AccessMode.EXECUTE);
      return false;
    } catch (FileSystemException e) {
      return e instanceof AccessDeniedException;
    }
  }

  private void open(Entry folder) throws IOException {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder.path())) {
      for (Path child : children) {
        String name = Root.nameOf(child);
        boolean goesOn = name.endsWith(Root.CONTINUED);
        String key =
            folder.key()
                + name.substring(0, name.length() - (goesOn ? Root.CONTINUED.length() : 0));
        boolean shown = !Root.isHidden(name) || (withDrafts && name.equals(Root.UPLOADS));
        if ((key.startsWith(prefix) || (goesOn && prefix.startsWith(key)))
            && shown
            && mayReachFrom(goesOn ? key : key + "/")) {
          add(new Entry(key, child, goesOn));
        }
      }
    } catch (NoSuchFileException e) {
      // A delete has emptied and removed it.
    } catch (DirectoryIteratorException e) {
      throw requireNonNull(e.getCause());
    }
  }

  private boolean mayReachFrom(String asFolder) {
    return from.key().startsWith(asFolder)
        || Arrays.compareUnsigned(asFolder.getBytes(UTF_8), from.order()) > 0;
  }

  private void add(Entry entry) {
    if (dropped == null || ORDER.compare(entry, dropped) < 0) {
      pending.add(entry);
      if (pending.size() > MAX_PENDING) {
        dropped = pending.pollLast();
      }
    }
  }
}
