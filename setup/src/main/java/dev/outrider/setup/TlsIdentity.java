package dev.outrider.setup;

import java.security.GeneralSecurityException;
import java.security.Signature;
import java.util.concurrent.Callable;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.X509KeyManager;

/** Checks a TLS key at start-up. Otherwise a wrong one shows only as handshakes that fail. */
public final class TlsIdentity {
  private TlsIdentity() {}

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
