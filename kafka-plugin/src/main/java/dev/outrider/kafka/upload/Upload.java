package dev.outrider.kafka.upload;

import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import io.github.bucket4j.BlockingBucket;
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

  private final ObjectWriter writer;
  private final String key;
  private final BlockingCalls calls;
  private final BlockingCalls aborts;
  private final @Nullable BlockingBucket rate;

  /** Never used for a second part: an attempt that was given up may still be reading them. */
  private final List<ByteBuffer> pages = new ArrayList<>();

  private int bufferedBytes;
  private long sentBytes;
  private int sentParts;
  private ObjectWriter.@Nullable Upload inParts;

  Upload(
      ObjectWriter writer,
      String key,
      BlockingCalls calls,
      BlockingCalls aborts,
      @Nullable BlockingBucket rate) {
    this.aborts = aborts;
    this.writer = writer;
    this.key = key;
    this.calls = calls;
    this.rate = rate;
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    pace(length);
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

  private void pace(int length) throws InterruptedIOException {
    try {
      if (rate != null && length > 0) {
        rate.consume(length);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for the upload rate limit");
    }
  }

  long writtenBytes() {
    return sentBytes + bufferedBytes;
  }

  void complete() throws InterruptedIOException {
    if (inParts == null) {
      Part whole = takePart();
      calls.call(key, () -> writer.put(key, whole));
    } else {
      send(ObjectWriter.Upload::commit);
      inParts = null;
    }
  }

  private void send(BiFunction<ObjectWriter.Upload, Part, CompletableFuture<Void>> how)
      throws InterruptedIOException {
    if (inParts == null) {
      inParts = calls.call(key, () -> writer.begin(key));
    }
    ObjectWriter.Upload upload = inParts;
    Part part = takePart();
    calls.call(key, () -> how.apply(upload, part));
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
        aborts.cleanUp(key, unfinished::abort);
      }
    } catch (StoreException | InterruptedIOException e) {
      LOG.warn(
          "Could not discard the parts of an upload, which the store keeps until they expire: {}",
          e.getMessage());
    }
  }
}
