package dev.outrider.store.gcs;

import com.google.api.services.storage.model.StorageObject;
import dev.outrider.store.StoreException;
import dev.outrider.store.http.Reply;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.zip.CRC32C;

/**
 * What the store must say of an object that it has written. The broker deletes its own copy after
 * an upload, so a bare 200 from anybody will not do.
 *
 * @param crc32c in Base64, as the store writes it
 */
record Receipt(String key, long sizeBytes, String crc32c) {
  static Receipt of(String key, long sizeBytes, CRC32C digest) {
    byte[] value = ByteBuffer.allocate(Integer.BYTES).putInt((int) digest.getValue()).array();
    return new Receipt(key, sizeBytes, Base64.getEncoder().encodeToString(value));
  }

  /** Throws unless the reply is this receipt. */
  void check(Reply reply) {
    StorageObject stored = Json.parse(GcsFailures.succeeded(reply).body(), StorageObject.class);
    if (stored == null || !key.equals(stored.getName()) || Json.isAbsent(stored.getSize())) {
      throw GcsFailures.notGcs();
    }
    if (!stored.getSize().equals(BigInteger.valueOf(sizeBytes))
        || !(Json.isAbsent(stored.getCrc32c()) || crc32c.equals(stored.getCrc32c()))) {
      throw new StoreException(
          StoreException.Kind.UNAVAILABLE,
          "the store has written other bytes than the " + sizeBytes + " that were sent");
    }
  }
}
