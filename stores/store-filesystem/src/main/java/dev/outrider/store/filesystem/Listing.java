package dev.outrider.store.filesystem;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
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

  /** Nothing at or below an entry has a lesser key. That of a known folder ends with a slash. */
  private record Entry(String key, byte[] order, Path path) {
    Entry(String key, Path path) {
      this(key, key.getBytes(UTF_8), path);
    }
  }

  private static final Comparator<Entry> ORDER =
      Comparator.comparing(Entry::order, Arrays::compareUnsigned);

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
    this.from = new Entry(from, root.path());
  }

  Page page() throws IOException {
    int slash = prefix.lastIndexOf('/');
    Path start = slash < 0 ? root.path() : root.fileOf(prefix.substring(0, slash));
    BasicFileAttributes found = root.find(start);
    if (found != null && found.isDirectory()) {
      open(new Entry(prefix.substring(0, slash + 1), start));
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
    if (entry.key().endsWith("/")) {
      open(entry);
      return;
    }
    BasicFileAttributes found = Root.examine(entry.path());
    if (found != null && found.isDirectory()) {
      add(new Entry(entry.key() + "/", entry.path()));
    } else if (found != null && found.isRegularFile() && ORDER.compare(entry, from) >= 0) {
      objects.add(
          new ListedObject(entry.key(), found.size(), found.lastModifiedTime().toInstant()));
    }
  }

  private void open(Entry folder) throws IOException {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder.path())) {
      for (Path child : children) {
        String name = Root.nameOf(child);
        String key = folder.key() + name;
        boolean shown = !Root.isHidden(name) || (withDrafts && name.equals(Root.UPLOADS));
        if (key.startsWith(prefix) && shown && mayReachFrom(key + "/")) {
          add(new Entry(key, child));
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
