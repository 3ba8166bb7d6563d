package dev.outrider.format;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.outrider.buffers.Cursor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.spec.MGF1ParameterSpec;
import java.util.Arrays;
import javax.crypto.Cipher;
import javax.crypto.ShortBufferException;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.OAEPParameterSpec;
import javax.crypto.spec.PSource;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * One segment's AES-256-GCM key. A chunk is stored as a 12-byte IV, the ciphertext and a 16-byte
 * tag.
 */
public final class SegmentCipher {
  private static final int IV_BYTES = 12;
  private static final int TAG_BYTES = 16;
  static final int OVERHEAD_BYTES = IV_BYTES + TAG_BYTES;

  private static final int KEY_BYTES = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The JDK's name for Bouncy Castle's {@code RSA/NONE/OAEPWithSHA3-512AndMGF1Padding}. */
  private static final OAEPParameterSpec WRAPPING =
      new OAEPParameterSpec(
          "SHA3-512", "MGF1", MGF1ParameterSpec.SHA3_512, PSource.PSpecified.DEFAULT);

  /**
   * The JVM uses the processor's AES instructions only in methods that have been called thousands
   * of times.
   */
  private static final int STEP_BYTES = 2 << 10;

  final String keyId;
  final byte[] wrappedKey;
  final byte[] aad;
  private final @Nullable PrivateKey privateKey;

  /**
   * Unwrapped on first use, which takes milliseconds: most manifests are read only for their
   * offsets.
   */
  private @Nullable SecretKeySpec key;

  SegmentCipher(String keyId, byte[] wrappedKey, byte[] aad, @Nullable PrivateKey privateKey) {
    this.keyId = keyId;
    this.wrappedKey = wrappedKey;
    this.aad = aad;
    this.privateKey = privateKey;
  }

  /**
   * Draws the key of a new segment.
   *
   * @throws IllegalArgumentException if the public key is too short to wrap it
   */
  public static SegmentCipher create(String keyId, PublicKey publicKey) {
    byte[] key = random(KEY_BYTES);
    try {
      SegmentCipher cipher =
          new SegmentCipher(
              keyId, rsa(Cipher.ENCRYPT_MODE, publicKey).doFinal(key), random(KEY_BYTES), null);
      cipher.key = new SecretKeySpec(key, "AES");
      return cipher;
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("is too short; use an RSA key of at least 2,048 bits", e);
    }
  }

  /**
   * Writes all of {@code plain} as one chunk, and returns its stored size. Nothing stays nothing.
   */
  int encrypt(InputStream plain, OutputStream stored) throws IOException {
    byte[] step = plain.readNBytes(STEP_BYTES);
    if (step.length == 0) {
      return 0;
    }
    try {
      byte[] iv = random(IV_BYTES);
      Cipher aes = sealer(iv);
      stored.write(iv);
      int storedBytes = OVERHEAD_BYTES;
      for (; step.length > 0; step = plain.readNBytes(step.length)) {
        stored.write(requireNonNullElse(aes.update(step), new byte[0]));
        storedBytes = Math.addExact(storedBytes, step.length);
      }
      stored.write(aes.doFinal());
      return storedBytes;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM cannot encrypt with AES-GCM", e);
    }
  }

  /**
   * Decrypts a chunk where it lies. {@link #plainText} says where that leaves the plain text.
   *
   * <p>The JDK's GCM decrypts only a whole chunk at once, on the heap and so outside the budget.
   * With it, the sidecar has two thirds of its rate in the benchmark's {@code encrypted}. So this
   * uses what GCM is made of: counter mode gives the plain text, and sealing that again gives the
   * tag that the chunk must have.
   */
  void decrypt(Cursor chunk) {
    int plainBytes = chunk.remaining() - OVERHEAD_BYTES;
    if (plainBytes < 0) {
      throw new CorruptException("an encrypted chunk is shorter than its IV and tag");
    }
    byte[] iv = chunk.take(IV_BYTES).peek(IV_BYTES);
    Cursor plain = chunk.take(plainBytes);
    try {
      byte[] sealed = open(iv, plain.duplicate());
      if (!MessageDigest.isEqual(
          Arrays.copyOfRange(sealed, sealed.length - TAG_BYTES, sealed.length),
          chunk.peek(TAG_BYTES))) {
        throw new CorruptException("an encrypted chunk fails its authentication");
      }
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this JVM cannot decrypt AES-GCM", e);
    }
  }

  /** Returns the part of a stored chunk that is neither its IV nor its tag. */
  static ByteRange plainText(ByteRange chunk) {
    return new ByteRange(chunk.from() + IV_BYTES, chunk.to() - TAG_BYTES);
  }

  /** Returns bytes that end in the tag. */
  private byte[] open(byte[] iv, Cursor text) throws GeneralSecurityException {
    Cipher sealer = sealer(iv);
    Cipher counter = Cipher.getInstance("AES/CTR/NoPadding");
    // GCM keeps block 1 for the tag.
    counter.init(
        Cipher.DECRYPT_MODE,
        key(),
        new IvParameterSpec(
            ByteBuffer.allocate(IV_BYTES + Integer.BYTES).put(iv).putInt(2).array()));
    byte[] step = new byte[STEP_BYTES];
    byte[] plain = new byte[STEP_BYTES];
    byte[] discarded = new byte[STEP_BYTES + 2 * TAG_BYTES];
    while (text.hasRemaining()) {
      ByteBuffer page = text.current();
      int count = Math.min(STEP_BYTES, page.remaining());
      page.get(page.position(), step, 0, count);
      if (counter.update(step, 0, count, plain) != count) {
        throw new ShortBufferException("its counter mode holds bytes back");
      }
      sealer.update(plain, 0, count, discarded);
      page.put(plain, 0, count);
    }
    return sealer.doFinal();
  }

  int heapBytes() {
    return 256 + wrappedKey.length + aad.length;
  }

  private Cipher sealer(byte[] iv) throws GeneralSecurityException {
    Cipher aes = Cipher.getInstance("AES/GCM/NoPadding");
    aes.init(Cipher.ENCRYPT_MODE, key(), new GCMParameterSpec(8 * TAG_BYTES, iv));
    aes.updateAAD(aad);
    return aes;
  }

  /**
   * Unwraps the segment's key now, and returns the id of the pair that did it.
   *
   * @throws UnsupportedSegmentException if that pair's private key does not fit
   */
  public String unwrap() {
    var unused = key();
    return keyId;
  }

  private synchronized SecretKeySpec key() {
    if (key == null) {
      try {
        key =
            new SecretKeySpec(
                rsa(Cipher.DECRYPT_MODE, requireNonNull(privateKey)).doFinal(wrappedKey), "AES");
      } catch (GeneralSecurityException | IllegalArgumentException e) {
        throw new UnsupportedSegmentException(
            "the private key \""
                + keyId
                + "\" does not open this segment: it is another key than was used under that id, or the manifest is damaged",
            keyId);
      }
    }
    return key;
  }

  private static Cipher rsa(int mode, Key key) throws GeneralSecurityException {
    Cipher rsa = Cipher.getInstance("RSA/ECB/OAEPPadding");
    rsa.init(mode, key, WRAPPING);
    return rsa;
  }

  private static byte[] random(int count) {
    byte[] bytes = new byte[count];
    RANDOM.nextBytes(bytes);
    return bytes;
  }
}
