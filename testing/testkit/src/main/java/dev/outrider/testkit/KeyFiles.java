package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * A new key as two PEM files. None is ever committed.
 *
 * @param publicPart a public key, or a certificate
 */
public record KeyFiles(Path publicPart, Path privateKey) {
  private static final String PASSWORD = "not-a-secret";

  /** Makes a key pair for encrypting segments. */
  public static KeyFiles rsa(Path folder, String name)
      throws GeneralSecurityException, IOException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(2048);
    KeyPair pair = generator.generateKeyPair();
    return write(
        folder, name, "PUBLIC KEY", pair.getPublic().getEncoded(), pair.getPrivate().getEncoded());
  }

  /** Makes a certificate for 127.0.0.1 that is its own authority. */
  public static KeyFiles certificate(Path folder, String name) throws Exception {
    Path file = folder.resolve(name + ".p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-alias",
                name,
                "-dname",
                "CN=" + name,
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                file.toString(),
                "-storepass",
                PASSWORD)
            .redirectErrorStream(true)
            .start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    if (keytool.waitFor() != 0) {
      throw new IOException(output);
    }
    KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
    return write(
        folder,
        name,
        "CERTIFICATE",
        store.getCertificate(name).getEncoded(),
        store.getKey(name, PASSWORD.toCharArray()).getEncoded());
  }

  /** Opens a loopback port that presents this certificate. */
  public ServerSocket listenWithTls() throws GeneralSecurityException, IOException {
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());

    keys.init(KeyStore.getInstance(keyStore(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    return tls.getServerSocketFactory()
        .createServerSocket(0, 1024, InetAddress.getLoopbackAddress());
  }

  /** Returns the options with which a JVM trusts this certificate, and no other. */
  public List<String> trustOptions() {
    return List.of(
        "-Djavax.net.ssl.trustStore=" + keyStore(),
        "-Djavax.net.ssl.trustStorePassword=" + PASSWORD);
  }

  private File keyStore() {
    return new File(publicPart.toString().replaceFirst("pem$", "p12"));
  }

  /** Rewrites the private key in the form that {@code openssl genrsa -traditional} gives it. */
  public KeyFiles toPkcs1() throws IOException {
    byte[] pkcs8 =
        Base64.getMimeDecoder().decode(Files.readString(privateKey).replaceAll("-----.*-----", ""));
    // PKCS#8 is 26 bytes of wrapping around PKCS#1.
    Files.writeString(
        privateKey, pem("RSA PRIVATE KEY", Arrays.copyOfRange(pkcs8, 26, pkcs8.length)));
    return this;
  }

  /** Returns the plugin's settings for encrypting with this pair. */
  public Map<String, String> pluginSettings(String id) {
    return new HashMap<>(
        Map.of(
            "encryption.enabled",
            "true",
            "encryption.key.pair.id",
            id,
            "encryption.key.pairs",
            id,
            "encryption.key.pairs." + id + ".public.key.file",
            publicPart.toString(),
            "encryption.key.pairs." + id + ".private.key.file",
            privateKey.toString()));
  }

  private static KeyFiles write(
      Path folder, String name, String label, byte[] publicPart, byte[] privateKey)
      throws IOException {
    return new KeyFiles(
        Files.writeString(folder.resolve(name + ".pem"), pem(label, publicPart)),
        Files.writeString(folder.resolve(name + ".key"), pem("PRIVATE KEY", privateKey)));
  }

  private static String pem(String label, byte[] der) {
    return "-----BEGIN "
        + label
        + "-----\n"
        + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der)
        + "\n-----END "
        + label
        + "-----\n";
  }
}
