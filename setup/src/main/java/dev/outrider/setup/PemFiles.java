package dev.outrider.setup;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.interfaces.RSAPrivateKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads keys and certificates. Each method throws as {@link SmallFiles#text} does. */
public final class PemFiles {
  private PemFiles() {}

  public static RSAPrivateKey rsaPrivateKey(Path file) {
    try {
      return (RSAPrivateKey)
          KeyFactory.getInstance("RSA")
              .generatePrivate(new PKCS8EncodedKeySpec(block(file, "PRIVATE KEY")));
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("is not an RSA key", e);
    }
  }

  public static RSAPublicKey rsaPublicKey(Path file) {
    try {
      return (RSAPublicKey)
          KeyFactory.getInstance("RSA")
              .generatePublic(new X509EncodedKeySpec(block(file, "PUBLIC KEY")));
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("is not an RSA key", e);
    }
  }

  /** Returns the text of a file that begins with a certificate. */
  public static String certificates(Path file) {
    try {
      CertificateFactory.getInstance("X.509")
          .generateCertificate(new ByteArrayInputStream(block(file, "CERTIFICATE")));
      return SmallFiles.text(file);
    } catch (CertificateException e) {
      throw new IllegalArgumentException("is not an X.509 certificate", e);
    }
  }

  private static byte[] block(Path file, String label) {
    String begin = "-----BEGIN " + label + "-----";
    Matcher block =
        Pattern.compile(begin + "([A-Za-z0-9+/=\\s]+)-----END").matcher(SmallFiles.text(file));
    if (!block.find()) {
      throw new IllegalArgumentException("is not a PEM file with " + begin);
    }
    try {
      return Base64.getMimeDecoder().decode(block.group(1));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("has a PEM block that is cut short", e);
    }
  }
}
