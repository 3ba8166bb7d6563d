package dev.outrider.store.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes in the body of one answer. Each step throws {@link StoreException} for a wrong one. */
sealed interface Body {
  /** A store's error has a few hundred bytes. */
  int MAX_ERROR_BYTES = 64 << 10;

  /** Returns false if it wants no more. */
  boolean add(ByteBuf bytes);

  byte[] end();

  static Body of(HttpResponse head, Expected expected) {
    long length = HttpUtil.getContentLength(head, -1L);
    if (head.status().code() / 100 != 2) {
      return new OfError(new ByteArrayOutputStream());
    } else if (expected instanceof Expected.Range range) {
      return OfRange.checked(range, head.headers().get(HttpHeaderNames.CONTENT_RANGE), length);
    } else if (expected instanceof Expected.WholeObject whole) {
      return new OnHeap(length, whole.maxBytes(), false);
    }
    return new OnHeap(length, Expected.Document.MAX_BYTES, true);
  }

  record OfError(ByteArrayOutputStream kept) implements Body {
    @Override
    public boolean add(ByteBuf bytes) {
      byte[] next = new byte[Math.min(bytes.readableBytes(), MAX_ERROR_BYTES - kept.size())];
      bytes.readBytes(next);
      kept.writeBytes(next);
      return kept.size() < MAX_ERROR_BYTES;
    }

    @Override
    public byte[] end() {
      return kept.toByteArray();
    }
  }

  final class OnHeap implements Body {
    private static final Pattern WEB_PAGE = Pattern.compile("(?i)<(!doctype +)?html\\b");
    private static final int SNIFFED_BYTES = 256;

    private final int maxBytes;
    private final boolean document;
    private byte[] kept = new byte[0];
    private int length;

    OnHeap(long statedBytes, int maxBytes, boolean document) {
      this.maxBytes = maxBytes;
      this.document = document;
      makeRoom(statedBytes);
    }

    private void makeRoom(long bytes) {
      if (bytes > maxBytes) {
        throw new StoreException(
            document ? Kind.UNAVAILABLE : Kind.WRONG_SIZE,
            "has more than the " + maxBytes + " bytes expected");
      } else if (bytes > kept.length) {
        kept = Arrays.copyOf(kept, (int) Math.min(maxBytes, Math.max(bytes, 2L * kept.length)));
      }
    }

    @Override
    public boolean add(ByteBuf bytes) {
      int count = bytes.readableBytes();
      makeRoom((long) length + count);
      bytes.readBytes(kept, length, count);
      length += count;
      return true;
    }

    @Override
    public byte[] end() {
      String start = new String(kept, 0, Math.min(length, SNIFFED_BYTES), ISO_8859_1);
      if (start.stripLeading().startsWith("<") && WEB_PAGE.matcher(start).find()) {
        throw new StoreException(
            Kind.UNAVAILABLE, "the answer is a web page; check the endpoint, and any proxy");
      }
      if (document && nodes() > Expected.Document.MAX_NODES) {
        throw new StoreException(Kind.UNAVAILABLE, "the answer has more in it than any listing");
      }
      return length == kept.length ? kept : Arrays.copyOf(kept, length);
    }

    private int nodes() {
      int count = 0;
      for (int i = 0; i < length; i++) {
        count += "<={[,".indexOf(kept[i]) >= 0 ? 1 : 0;
      }
      return count;
    }
  }

  record OfRange(RangeSink sink) implements Body {
    private static final Pattern CONTENT_RANGE =
        Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/(\\d+|\\*)");

    /** {@code length} is -1 if the answer does not state it. */
    static OfRange checked(Expected.Range asked, @Nullable String contentRange, long length) {
      long from = 0;
      long end = length < 0 ? asked.end() : length;
      boolean endsObject = true;
      if (contentRange != null) {
        Matcher range = CONTENT_RANGE.matcher(contentRange);
        if (!range.matches()) {
          throw wrong(asked, "a range that cannot be understood");
        }
        from = Long.parseLong(range.group(1));
        end = Long.parseLong(range.group(2)) + 1;
        endsObject = range.group(3).equals(Long.toString(end));
      }
      if (from == asked.position() && (length < 0 || length == end - from)) {
        if (end == asked.end()) {
          return new OfRange(asked.sink());
        } else if (end < asked.end() && endsObject) {
          throw new StoreException(
              Kind.WRONG_SIZE, "ends at position " + end + ", expected at least " + asked.end());
        }
      }
      throw wrong(asked, contentRange == null ? "the whole object" : contentRange);
    }

    private static StoreException wrong(Expected.Range asked, String got) {
      return new StoreException(
          Kind.UNAVAILABLE,
          "asked for " + asked.sink().length() + " bytes at " + asked.position() + ", got " + got);
    }

    @Override
    public boolean add(ByteBuf bytes) {
      if (bytes.isReadable() && !sink.write(bytes.nioBuffer())) {
        throw new StoreException(Kind.UNAVAILABLE, "the body is too long or no longer wanted");
      }
      return true;
    }

    @Override
    public byte[] end() {
      if (sink.written() < sink.length()) {
        throw new StoreException(Kind.UNAVAILABLE, "the body was cut short");
      }
      return new byte[0];
    }
  }
}
