package dev.outrider.store.gcs;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.ProxySettings;
import java.net.URI;
import java.nio.file.Path;

/** The settings of a Google Cloud Storage bucket. */
public final class GcsBackend extends Backend {
  /** Every part of an upload but the last must be a multiple of this. */
  static final int QUANTUM_BYTES = 256 << 10;

  static final Setting<String> BUCKET =
      Setting.of(
          "gcs.bucket",
          "storage.gcs.bucket.name",
          null,
          GcsBackend::bucketName,
          "The Google Cloud Storage bucket's name.");
  static final Setting<URI> ENDPOINT =
      Setting.of(
          "gcs.endpoint",
          "storage.gcs.endpoint.url",
          null,
          Values::url,
          "The URL of a private or regional endpoint, or of an emulator.");
  static final Setting<Integer> PART_BYTES =
      Setting.brokerOnly(
          "storage.gcs.resumable.upload.chunk.size", "26214400", GcsBackend::partSize);
  static final Setting<String> CREDENTIALS_JSON =
      Setting.<String>of(
              "gcs.credentials.json",
              "storage.gcs.credentials.json",
              null,
              text -> text,
              "Google credentials as JSON, or JSON with only an access_token.")
          .asSecret();
  static final Setting<Path> CREDENTIALS_FILE =
      Setting.of(
              "gcs.credentials.path",
              "storage.gcs.credentials.path",
              null,
              GcsBackend::file,
              "A file with such JSON, read again when it changes.")
          .asSecret();
  static final Setting<Boolean> CREDENTIALS_DEFAULT =
      Setting.of(
          "gcs.credentials.default",
          "storage.gcs.credentials.default",
          null,
          Values::bool,
          "With true, use Google's default chain; with false, send no credentials.");
  static final ProxySettings PROXY = new ProxySettings("gcs");

  /** For {@link java.util.ServiceLoader}. */
  public GcsBackend() {
    super(
        "gcs",
        "io.aiven.kafka.tieredstorage.storage.gcs.GcsStorage",
        BUCKET,
        PART_BYTES,
        PROXY.after(
            BUCKET, ENDPOINT, PART_BYTES, CREDENTIALS_JSON, CREDENTIALS_FILE, CREDENTIALS_DEFAULT));
  }

  private static String bucketName(String text) {
    require(
        !text.contains("/"),
        "only the bucket's name, without gs://; put any path in store.prefix, or the broker's key.prefix");
    require(text.matches("\\w[\\w.-]{0,221}"), "a bucket name of letters, digits, dots and dashes");
    return text;
  }

  private static Path file(String text) {
    // Also because the error for a path that cannot be encoded would quote it.
    require(!text.startsWith("{"), "a file's path, not the JSON itself");
    return Values.path(text);
  }

  private static int partSize(String text) {
    int bytes = Values.whole(QUANTUM_BYTES, Integer.MAX_VALUE).apply(text);
    require(bytes % QUANTUM_BYTES == 0, "a multiple of " + QUANTUM_BYTES);
    return bytes;
  }

  @Override
  public Store open(StoreSettings settings) {
    return new GcsStore(settings);
  }
}
