package dev.outrider.store.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.services.storage.model.StorageObject;
import dev.outrider.store.Attempt;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Part;
import dev.outrider.store.http.Expected;
import dev.outrider.store.http.Reply;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;

/** Uploads and deletes. */
record GcsWriter(JsonApi api, Listings listings, int partBytes) implements ObjectWriter {
  private static final String JSON = "application/json; charset=UTF-8";
  private static final String BYTES = "application/octet-stream";

  @Override
  public CompletableFuture<Void> put(String key, Part whole) {
    CRC32C digest = new CRC32C();
    whole.buffers().forEach(digest::update);
    Receipt receipt = Receipt.of(key, whole.length(), digest);
    return api.attempt(
        key,
        () -> sendWhole(metadata(key).setCrc32c(receipt.crc32c()), whole),
        reply -> {
          receipt.check(reply);
          return null;
        });
  }

  /** The library's multipart writer would copy the bytes. */
  private CompletableFuture<Reply> sendWhole(StorageObject metadata, Part whole) {
    // Random, so that no record can contain it.
    String boundary = UUID.randomUUID().toString();
    String start = "--" + boundary + "\r\nContent-Type: ";
    List<ByteBuffer> body = new ArrayList<>();
    body.add(bytes(start + JSON + "\r\n\r\n" + Json.write(metadata) + "\r\n"));
    body.add(bytes(start + BYTES + "\r\n\r\n"));
    body.addAll(whole.buffers());
    body.add(bytes("\r\n--" + boundary + "--\r\n"));
    return post("multipart", "multipart/related; boundary=" + boundary, body);
  }

  @Override
  public CompletableFuture<Upload> begin(String key) {
    return api.attempt(
        key,
        () -> post("resumable", JSON, List.of(bytes(Json.write(metadata(key))))),
        reply -> new ResumableUpload(api, key, GcsFailures.succeeded(reply).header("Location")));
  }

  private CompletableFuture<Reply> post(String type, String contentType, List<ByteBuffer> body) {
    return api.send(
        "POST", api.upload(type), Map.of("Content-Type", contentType), body, Expected.DOCUMENT);
  }

  private static StorageObject metadata(String key) {
    return new StorageObject().setName(key).setContentType(BYTES);
  }

  private static ByteBuffer bytes(String text) {
    return ByteBuffer.wrap(text.getBytes(UTF_8));
  }

  @Override
  public CompletableFuture<Void> delete(String key) {
    return Attempt.unlessGone(
        api.attempt(
            key,
            () ->
                listings.checked(
                    key,
                    api.send("DELETE", api.deletion(key), Map.of(), List.of(), Expected.DOCUMENT)),
            reply -> null));
  }
}
