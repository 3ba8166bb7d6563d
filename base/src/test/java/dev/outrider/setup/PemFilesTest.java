package dev.outrider.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Arrays;
import java.util.Base64;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PemFilesTest {
  private static KeyPair pair;

  @TempDir Path folder;

  @BeforeAll
  static void makeKeys() throws Exception {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(2048);
    pair = generator.generateKeyPair();
  }

  private Path pem(String label, String headers, byte[] der) throws IOException {
    return Files.writeString(
        folder.resolve("key.pem"),
        "Made on Monday\r\n-----BEGIN %s-----\r\n%s%s\r\n-----END %s-----\r\n"
            .formatted(label, headers, Base64.getMimeEncoder().encodeToString(der), label));
  }

  @ParameterizedTest
  @ValueSource(strings = {"RSA PRIVATE KEY", "RSA PUBLIC KEY", "SOME KEY"})
  void knowsAKeyByItsContentWhateverItsLabelAndHeaders(String label) throws IOException {
    String headers = "Comment: for tiering\r\n\r\n";
    assertThat(PemFiles.rsaPrivateKey(pem(label, headers, pair.getPrivate().getEncoded())))
        .isEqualTo(pair.getPrivate());
    assertThat(PemFiles.rsaPublicKey(pem(label, "", pair.getPublic().getEncoded())))
        .isEqualTo(pair.getPublic());
  }

  @Test
  void saysHowToConvertAKeyThatCannotBeUsedAndNamesItsFile() throws IOException {
    // PKCS#8 is 26 bytes of wrapping around PKCS#1.
    byte[] pkcs8 = pair.getPrivate().getEncoded();
    Path file = pem("RSA PRIVATE KEY", "", Arrays.copyOfRange(pkcs8, 26, pkcs8.length));
    assertThatThrownBy(() -> PemFiles.rsaPrivateKey(file))
        .hasMessageContainingAll("PKCS#1", "openssl pkcs8 -topk8", file.toString());
    pem("ENCRYPTED PRIVATE KEY", "", new byte[64]);
    assertThatThrownBy(() -> PemFiles.rsaPrivateKey(file)).hasMessageContaining("password");
    pem("PUBLIC KEY", "", pair.getPublic().getEncoded());
    assertThatThrownBy(() -> PemFiles.rsaPrivateKey(file))
        .hasMessageContaining("is not an RSA private key");
  }

  @Test
  void doesNotShowAKeyThatWasGivenInPlaceOfItsPath() {
    String key = Base64.getEncoder().encodeToString(pair.getPrivate().getEncoded());
    assertThatThrownBy(() -> PemFiles.rsaPrivateKey(Path.of(key)))
        .message()
        .doesNotContain(key.substring(0, 12));
  }
}
