package dev.outrider.store;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import java.util.zip.Checksum;

/**
 * Some bytes of an object that is being written.
 *
 * @param number from 1
 * @param position of its first byte in the object
 */
public record Part(int number, long position, List<ByteBuffer> buffers) {
  /** Returns views of the bytes, which the caller may use up. */
  @Override
  public List<ByteBuffer> buffers() {
    return buffers.stream().map(ByteBuffer::duplicate).toList();
  }

  public int length() {
    return buffers.stream().mapToInt(ByteBuffer::remaining).sum();
  }

  public byte[] md5() {
    try {
      MessageDigest digest = MessageDigest.getInstance("MD5");
      buffers().forEach(digest::update);
      return digest.digest();
    } catch (NoSuchAlgorithmException e) {
      throw new StoreException(StoreException.Kind.REFUSED, "this JVM has no MD5", e);
    }
  }

  /** Returns a new 32-bit checksum's value for these bytes, most significant byte first. */
  public byte[] checksum(Checksum checksum) {
    buffers().forEach(checksum::update);
    return ByteBuffer.allocate(Integer.BYTES).putInt((int) checksum.getValue()).array();
  }
}
