package dev.outrider.setup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.interfaces.RSAPrivateKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Reads keys. Each method throws as those of {@link SmallFiles} do. A key is known by its content,
 * whatever its label says, as in Aiven's plugin.
 */
public final class PemFiles {
  private static final Pattern BLOCK =
      Pattern.compile("(?s)-----BEGIN ([^\\r\\n]*?)-----(.*?)-----END");

  private static final Pattern HEADER = Pattern.compile("(?m)^.*:.*$");

  /** A key that was pasted in place of its path has spaces, or does not begin like this. */
  private static final Pattern PATH = Pattern.compile("\\.{0,2}/[\\w./@-]{1,200}");

  private interface Decoder {
    Key decode(KeyFactory rsa, byte[] der) throws GeneralSecurityException;
  }

  private PemFiles() {}

  public static RSAPrivateKey rsaPrivateKey(Path file) {
    return (RSAPrivateKey)
        key(
            file,
            (rsa, der) -> rsa.generatePrivate(new PKCS8EncodedKeySpec(der)),
            "PRIVATE",
            "PKCS#8",
            "openssl pkcs8 -topk8 -nocrypt");
  }

  public static RSAPublicKey rsaPublicKey(Path file) {
    return (RSAPublicKey)
        key(
            file,
            (rsa, der) -> rsa.generatePublic(new X509EncodedKeySpec(der)),
            "PUBLIC",
            "X.509",
            "openssl rsa -RSAPublicKey_in -pubout");
  }

  private static Key key(Path file, Decoder decoder, String half, String format, String converter) {
    try {
      String problem = "is not a PEM file with -----BEGIN " + half + " KEY-----";
      for (MatchResult block : BLOCK.matcher(text(file)).results().toList()) {
        try {
          String base64 = HEADER.matcher(block.group(2)).replaceAll("");
          return decoder.decode(
              KeyFactory.getInstance("RSA"), Base64.getMimeDecoder().decode(base64));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
          String convert = "; convert it with '" + converter + "'";
          if (block.group().matches("(?s).*(BEGIN ENCRYPTED|,ENCRYPTED).*")) {
            problem = "is protected by a password" + convert;
          } else if (block.group(1).equals("RSA " + half + " KEY")) {
            problem = "holds a key in PKCS#1 form, not " + format + convert;
          } else {
            problem =
                "is not an RSA " + half.toLowerCase(Locale.ROOT) + " key in " + format + " form";
          }
        }
      }
      throw new IllegalArgumentException(problem);
    } catch (IllegalArgumentException e) {
      boolean isPath = Files.exists(file) || PATH.matcher(file.toString()).matches();
      // Without its cause, whose message has the path in any case.
      throw new IllegalArgumentException(e.getMessage() + (isPath ? " (" + file + ")" : ""));
    }
  }

  /** Returns the text of a PEM file, whose blocks are ASCII whatever stands between them. */
  public static String text(Path file) {
    return new String(SmallFiles.bytes(file), ISO_8859_1);
  }
}
