package dev.outrider.store.gcs;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.buffers.Cursor;
import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * An upload session. The store answers each request with how many bytes it has kept, which can be
 * fewer than were sent, and ignores bytes that it has already. So an attempt goes on for as long as
 * each answer shows progress, and the one after a failure first asks where the session stands.
 */
final class ResumableUpload implements ObjectWriter.Upload {
  private static final int INCOMPLETE = 308;
  private static final int CANCELLED = 499;
  private static final Pattern KEPT = Pattern.compile("bytes=0-(\\d{1,18})");

  private final JsonApi api;
  private final String key;

  /** Whoever has it can write the object, so no message may show it. */
  private final URI session;

  private final CRC32C digest = new CRC32C();
  private long digestedBytes;

  /** What the last answer said. */
  private volatile long keptBytes;

  /** Whether the store may have more than that. */
  private volatile boolean unsure;

  ResumableUpload(JsonApi api, String key, @Nullable String location) {
    this.api = api;
    this.key = key;
    this.session = onEndpoint(location, api.endpoint());
  }

  /** Tokens and records go only where the operator has said. */
  private static URI onEndpoint(@Nullable String location, URI endpoint) {
    if (location == null) {
      throw GcsFailures.notGcs();
    }
    try {
      URI session = endpoint.resolve(new URI(location));
      if (endpoint.getScheme().equalsIgnoreCase(session.getScheme())
          && endpoint.getHost().equalsIgnoreCase(session.getHost())
          && Request.portOf(endpoint) == Request.portOf(session)
          && session.getRawUserInfo() == null) {
        return session;
      }
    } catch (URISyntaxException e) {
      throw GcsFailures.notGcs();
    }
    throw new StoreException(
        Kind.REFUSED,
        "the store wants the upload sent to another address than the endpoint; a proxy in between"
            + " must keep the Host header, or rewrite Location");
  }

  @Override
  public CompletableFuture<Void> send(Part part) {
    digest(part);
    return api.attempt(key, () -> advance(part, null), done -> null);
  }

  @Override
  public CompletableFuture<Void> commit(Part last) {
    Receipt receipt = digest(last);
    return api.attempt(key, () -> advance(last, receipt), done -> null);
  }

  /** Counts a repeated part once, and returns the receipt for an object that ends with it. */
  private synchronized Receipt digest(Part part) {
    if (part.position() == digestedBytes) {
      part.buffers().forEach(digest::update);
      digestedBytes = endOf(part);
    }
    return Receipt.of(key, digestedBytes, digest);
  }

  private static long endOf(Part part) {
    return part.position() + part.length();
  }

  /** Takes the next step with a part, which is the last if it has a receipt. */
  private CompletableFuture<Void> advance(Part part, @Nullable Receipt receipt) {
    if (receipt == null && keptBytes >= endOf(part)) {
      return completedFuture(null);
    }
    boolean asks = unsure;
    long from = resumeAt(part);
    unsure = true;
    return Attempt.then(
        asks ? put(Map.of("Content-Range", "bytes */*"), List.of()) : putFrom(from, part, receipt),
        reply -> {
          if (reply.status() != INCOMPLETE) {
            checkFinished(reply, receipt);
            return completedFuture(null);
          }
          keptBytes = keptOf(reply, part);
          unsure = false;
          boolean complete = receipt == null && keptBytes == endOf(part);
          if (!asks && !complete && resumeAt(part) <= from) {
            throw GcsFailures.failure(Kind.UNAVAILABLE, "the upload made no progress", reply);
          }
          return advance(part, receipt);
        });
  }

  /** Goes back to a boundary, so that what is left of the part has a length that is allowed. */
  private long resumeAt(Part part) {
    long next = Math.min(keptBytes, endOf(part) - 1);
    return Math.max(part.position(), next - next % GcsBackend.QUANTUM_BYTES);
  }

  private CompletableFuture<Reply> putFrom(long from, Part part, @Nullable Receipt receipt) {
    Map<String, String> headers = new HashMap<>();
    String total = receipt == null ? "*" : Long.toString(endOf(part));
    headers.put("Content-Range", "bytes " + from + "-" + (endOf(part) - 1) + "/" + total);
    if (receipt != null) {
      headers.put("X-Goog-Hash", "crc32c=" + receipt.crc32c());
    }
    List<ByteBuffer> rest =
        new Cursor(part.buffers()).seek((int) (from - part.position())).views(part.length());
    return put(headers, rest);
  }

  private CompletableFuture<Reply> put(Map<String, String> headers, List<ByteBuffer> body) {
    return api.send("PUT", session, headers, body, Expected.DOCUMENT);
  }

  private static long keptOf(Reply reply, Part part) {
    String range = reply.header("Range");
    Matcher kept = KEPT.matcher(range == null ? "" : range);
    if (range != null && !kept.matches()) {
      throw GcsFailures.notGcs();
    }
    long bytes = range == null ? 0 : Long.parseLong(kept.group(1)) + 1;
    if (bytes < part.position() || bytes > endOf(part)) {
      throw new StoreException(
          Kind.REFUSED,
          "the store has %d bytes of the upload, expected %d to %d"
              .formatted(bytes, part.position(), endOf(part)));
    }
    return bytes;
  }

  private static void checkFinished(Reply reply, @Nullable Receipt receipt) {
    if (hasEnded(reply)) {
      throw GcsFailures.failure(Kind.REFUSED, "the upload has expired or was cancelled", reply);
    } else if (receipt == null) {
      throw reply.succeeded() ? GcsFailures.notGcs() : GcsFailures.of(reply);
    }
    receipt.check(reply);
  }

  private static boolean hasEnded(Reply reply) {
    return reply.status() == 404 || reply.status() == 410 || reply.status() == CANCELLED;
  }

  @Override
  public CompletableFuture<Void> abort() {
    Map<String, String> headers = Map.of("Content-Length", "0");
    return api.attempt(
        key,
        () -> api.send("DELETE", session, headers, List.of(), Expected.DOCUMENT),
        reply -> {
          if (!reply.succeeded() && !hasEnded(reply)) {
            throw GcsFailures.of(reply);
          }
          return null;
        });
  }
}
