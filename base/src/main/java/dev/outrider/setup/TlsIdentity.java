package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.X509KeyManager;
import org.jspecify.annotations.Nullable;

/**
 * Reads the TLS files that settings name, and refuses a wrong one, which would otherwise show only
 * as handshakes that fail.
 */
public final class TlsIdentity {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?");

  private TlsIdentity() {}

  /** Returns the authorities in a file, or null if none is named. */
  public static @Nullable PemTrustOptions trust(GivenSettings settings, Setting<Path> authorities) {
    return settings.file(
        authorities, file -> new PemTrustOptions().addCertValue(certificates(file)));
  }

  /** Returns a certificate's chain with its key, or null if neither is named. */
  public static @Nullable PemKeyCertOptions of(
      GivenSettings settings, Setting<Path> chain, Setting<Path> key, Vertx vertx) {
    if (!settings.isSet(chain) && !settings.isSet(key)) {
      return null;
    }
    PemKeyCertOptions identity =
        new PemKeyCertOptions()
            .setCertValue(settings.requiredFile(chain, TlsIdentity::certificates));
    return settings.requiredFile(
        key, file -> checked(identity.setKeyValue(Buffer.buffer(PemFiles.text(file))), vertx));
  }

  private static Buffer certificates(Path file) {
    String text = PemFiles.text(file);
    List<MatchResult> blocks = BLOCK.matcher(text).results().toList();
    Values.require(!blocks.isEmpty(), "is not a PEM file with -----BEGIN CERTIFICATE-----");
    try {
      for (MatchResult block : blocks) {
        Values.require(block.group(1) != null, "has a certificate that is cut short");
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(block.group().getBytes(UTF_8)));
      }
    } catch (CertificateException e) {
      throw new IllegalArgumentException("has a block that is not an X.509 certificate", e);
    }
    return Buffer.buffer(text);
  }

  private static PemKeyCertOptions checked(PemKeyCertOptions identity, Vertx vertx) {
    boolean matches;
    try {
      X509KeyManager keys =
          (X509KeyManager) identity.getKeyManagerFactory(vertx).getKeyManagers()[0];
      matches = signs(keys, "RSA", "SHA256withRSA") || signs(keys, "EC", "SHA256withECDSA");
    } catch (Exception e) {
      // Without its cause, whose message may quote the key.
      matches = false;
    }
    Values.require(
        matches, "is not the certificate's RSA or EC key, as a PEM file without a password");
    return identity;
  }

  private static boolean signs(X509KeyManager keys, String type, String algorithm)
      throws GeneralSecurityException {
    String alias = keys.chooseServerAlias(type, null, null);
    if (alias == null) {
      return false;
    }
    Signature signature = Signature.getInstance(algorithm);
    signature.initSign(keys.getPrivateKey(alias));
    byte[] signed = signature.sign();
    signature.initVerify(keys.getCertificateChain(alias)[0].getPublicKey());
    return signature.verify(signed);
  }
}
