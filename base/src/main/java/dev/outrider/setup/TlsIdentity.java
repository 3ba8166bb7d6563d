package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.concurrent.Callable;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.X509KeyManager;

/**
 * Checks TLS files before they are used. Otherwise a wrong one shows only as handshakes that fail.
 */
public final class TlsIdentity {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?");

  private TlsIdentity() {}

  /**
   * Returns the text of a chain or a list of authorities, or throws {@link
   * IllegalArgumentException}, with a phrase, unless every certificate in it is whole.
   */
  public static String certificates(Path file) {
    String text = PemFiles.certificates(file);
    try {
      for (MatchResult block : BLOCK.matcher(text).results().toList()) {
        if (block.group(1) == null) {
          throw new IllegalArgumentException("has a certificate that is cut short");
        }
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(block.group().getBytes(UTF_8)));
      }
    } catch (CertificateException e) {
      throw new IllegalArgumentException("has a block that is not an X.509 certificate", e);
    }
    return text;
  }

  /**
   * Throws {@link IllegalArgumentException}, with a phrase, unless the key is readable and its
   * certificate's.
   */
  public static void check(Callable<KeyManagerFactory> load) {
    boolean matches;
    try {
      X509KeyManager keys = (X509KeyManager) load.call().getKeyManagers()[0];
      matches = signs(keys, "RSA", "SHA256withRSA") || signs(keys, "EC", "SHA256withECDSA");
    } catch (Exception e) {
      // Without its cause, whose message may quote the key.
      matches = false;
    }
    if (!matches) {
      throw new IllegalArgumentException(
          "is not the certificate's RSA or EC key, as a PEM file without a password");
    }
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
