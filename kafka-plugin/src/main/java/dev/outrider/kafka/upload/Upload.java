package dev.outrider.kafka.upload;

import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Streams one object to the store with at most one part on the heap: in a single request if it is
 * small, and otherwise in parts. Closing it before {@link #complete} discards what was sent.
 */
final class Upload extends OutputStream {
  private static final Logger LOG = LoggerFactory.getLogger(Upload.class);

  /** A part is made of arrays this small, because a tight heap has no room for one large one. */
  private static final int PAGE_BYTES = 128 << 10;

  private final Uploads shared;
  private final ObjectWriter writer;
  private final String key;

  /** Never used for a second part: an attempt that was given up may still be reading them. */
  private final List<ByteBuffer> pages = new ArrayList<>();

  private int bufferedBytes;
  private long sentBytes;
  private int sentParts;
  private ObjectWriter.@Nullable Upload inParts;

  Upload(Uploads shared, String key) {
    this.shared = shared;
    this.writer = shared.writer;
    this.key = key;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    shared.pace(length);
    for (int at = offset; at < offset + length; ) {
      if (bufferedBytes == writer.partBytes()) {
        send(ObjectWriter.Upload::send);
      }
      if (bufferedBytes % PAGE_BYTES == 0) {
        pages.add(ByteBuffer.allocate(Math.min(PAGE_BYTES, writer.partBytes() - bufferedBytes)));
      }
      ByteBuffer page = pages.get(pages.size() - 1);
      int count = Math.min(offset + length - at, page.remaining());
      page.put(bytes, at, count);
      bufferedBytes += count;
      at += count;
    }
  }

  long writtenBytes() {
    return sentBytes + bufferedBytes;
  }

  void complete() throws InterruptedIOException {
    if (inParts == null) {
      Part whole = takePart();
      shared.writes.call(key, () -> writer.put(key, whole));
    } else {
      send(ObjectWriter.Upload::commit);
      inParts = null;
    }
  }

  private void send(BiFunction<ObjectWriter.Upload, Part, CompletableFuture<Void>> how)
      throws InterruptedIOException {
    if (inParts == null) {
      inParts = shared.writes.call(key, () -> writer.begin(key));
    }
    ObjectWriter.Upload upload = inParts;
    Part part = takePart();
    shared.writes.call(key, () -> how.apply(upload, part));
  }

  private Part takePart() {
    Part part = new Part(++sentParts, sentBytes, pages.stream().map(ByteBuffer::flip).toList());
    sentBytes += bufferedBytes;
    bufferedBytes = 0;
    pages.clear();
    return part;
  }

  @Override
  public void close() {
    pages.clear();
    ObjectWriter.Upload unfinished = inParts;
    inParts = null;
    try {
      if (unfinished != null) {
        shared.deletes.cleanUp(key, unfinished::abort);
      }
    } catch (StoreException | InterruptedIOException e) {
      LOG.warn(
          "Could not discard the parts of an upload, which the store keeps until they expire: {}",
          e.getMessage());
    }
  }
}
