package dev.outrider.store.filesystem;

import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A folder. Reads and writes have threads of their own, so that no read waits behind a sync. */
final class FolderStore implements Store {
  /** Enough to hide a file server's latency. */
  private static final int READ_THREADS = 16;

  private static final int WRITE_THREADS = 8;

  /** The JDK keeps this much direct memory for each thread that has read. */
  private static final int BLOCK_BYTES = 128 << 10;

  private final Root root;
  private final DiskThreads reads = new DiskThreads("reads", READ_THREADS);
  private final DiskThreads writes = new DiskThreads("writes", WRITE_THREADS);

  FolderStore(Root root) {
    this.root = root;
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return reads.run(
        key,
        () -> {
          try (FileChannel file = open(key)) {
            fill(sink, file, position);
            return sink;
          }
        });
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return reads.run(
        key,
        () -> {
          try (FileChannel file = open(key)) {
            long sizeBytes = file.size();
            if (sizeBytes > maxBytes) {
              throw new StoreException(
                  Kind.WRONG_SIZE, "has more than the " + maxBytes + " bytes expected");
            }
            byte[] bytes = new byte[(int) sizeBytes];
            fill(new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, bytes.length), file, 0);
            return bytes;
          }
        });
  }

  private FileChannel open(String key) throws IOException {
    Path file = root.fileOf(key);
    if (root.hasFile(file)) {
      try {
        return FileChannel.open(file);
      } catch (NoSuchFileException e) {
        root.check();
      }
    }
    throw new StoreException(Kind.NOT_FOUND, "there is no such file in " + root.path());
  }

  /** Through a block of its own, because the sink's memory can be taken back during a read. */
  private static void fill(RangeSink sink, FileChannel file, long position) throws IOException {
    ByteBuffer block = ByteBuffer.allocate(Math.min(BLOCK_BYTES, sink.length()));
    long end = position + sink.length();
    for (long at = position; at < end; ) {
      int count = file.read(block.clear().limit((int) Math.min(block.capacity(), end - at)), at);
      if (count < 0) {
        throw new StoreException(
            Kind.WRONG_SIZE, "ends at position " + file.size() + ", expected at least " + end);
      } else if (!sink.write(block.flip())) {
        throw new StoreException(Kind.UNAVAILABLE, "the bytes are no longer wanted");
      }
      at += count;
    }
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, @Nullable String token) {
    // No key lies between a key and the same with a zero added.
    String from = token == null ? startAfter + '\0' : token;
    return reads.run(
        "listing " + root.path() + "/" + prefix,
        () -> new Listing(root, prefix, from, false).page());
  }

  /** A page is the drafts among a page of all files, so that no call walks the whole tree. */
  @Override
  public CompletableFuture<ListedUpload.Page> listUploads(String prefix, @Nullable String token) {
    return reads.run(
        "listing the uploads in " + root.path() + "/" + prefix,
        () -> {
          Page files = new Listing(root, prefix, token == null ? "" : token, true).page();
          return new ListedUpload.Page(
              files.objects().stream()
                  .filter(file -> ("/" + file.key()).contains("/" + Root.UPLOADS + "/"))
                  .map(this::uploadOf)
                  .toList(),
              files.nextToken());
        });
  }

  private ListedUpload uploadOf(ListedObject draft) {
    return new ListedUpload(
        draft.key(),
        null,
        draft.written(),
        () -> CompletableFuture.completedFuture(draft.sizeBytes()),
        () -> new FolderWriter(root, writes).discard(draft.key()));
  }

  @Override
  public ObjectWriter writer() {
    return new FolderWriter(root, writes);
  }

  @Override
  public void close() {
    reads.close();
    writes.close();
  }
}
