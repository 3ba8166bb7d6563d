package dev.outrider.store.s3;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;

/** The settings of an S3 bucket. */
public final class S3Backend extends Backend {
  /** S3 refuses smaller parts. */
  private static final int MIN_PART_BYTES = 5 << 20;

  static final Setting<String> BUCKET =
      Setting.of(
          "s3.bucket",
          "storage.s3.bucket.name",
          null,
          S3Backend::bucketName,
          "The bucket's name, or an access point's ARN.");
  static final Setting<String> REGION =
      Setting.of("s3.region", "storage.s3.region", null, S3Backend::region, "The bucket's region.");
  static final Setting<URI> ENDPOINT =
      Setting.of(
          "s3.endpoint",
          "storage.s3.endpoint.url",
          null,
          Values::url,
          "The URL of an S3-compatible store.");
  static final Setting<Boolean> PATH_STYLE =
      Setting.of(
          "s3.path.style",
          "storage.s3.path.style.access.enabled",
          "false",
          Values::bool,
          "Put the bucket in the path instead of the host name.");
  static final Setting<Integer> PART_BYTES =
      Setting.brokerOnly(
          "storage.s3.multipart.upload.part.size",
          "8388608",
          Values.whole(MIN_PART_BYTES, Integer.MAX_VALUE));
  static final Setting<String> STORAGE_CLASS =
      Setting.brokerOnly("storage.s3.storage.class", null, text -> text);
  static final Setting<Boolean> LEGACY_MD5 =
      Setting.brokerOnly("storage.s3.legacy.md5.plugin.enabled", "false", Values::bool);
  static final Setting<Boolean> CHECKSUMS =
      Setting.brokerOnly("storage.aws.checksum.check.enabled", "false", Values::bool);
  static final Setting<String> ACCESS_KEY = secret("storage.aws.access.key.id");
  static final Setting<String> SECRET_KEY = secret("storage.aws.secret.access.key");
  static final Setting<String> SESSION_TOKEN = secret("storage.aws.session.token");
  static final Setting<Path> CREDENTIALS_FILE =
      Setting.brokerOnly("storage.aws.credentials.file", null, Values::path).asSecret();
  static final Setting<String> CREDENTIALS_PROVIDER =
      Setting.brokerOnly("storage.aws.credentials.provider.class", null, text -> text);

  /** For {@link java.util.ServiceLoader}. */
  public S3Backend() {
    super(
        "s3",
        "io.aiven.kafka.tieredstorage.storage.s3.S3Storage",
        BUCKET,
        PART_BYTES,
        List.of(
            BUCKET,
            REGION,
            ENDPOINT,
            PATH_STYLE,
            PART_BYTES,
            STORAGE_CLASS,
            LEGACY_MD5,
            CHECKSUMS,
            ACCESS_KEY,
            SECRET_KEY,
            SESSION_TOKEN,
            CREDENTIALS_FILE,
            CREDENTIALS_PROVIDER));
  }

  private static Setting<String> secret(String name) {
    return Setting.<String>brokerOnly(name, null, text -> text).asSecret();
  }

  private static String bucketName(String text) {
    if (!text.matches("arn:[\\w:./-]+")) {
      require(
          !text.contains("/"),
          "only the bucket's name, without s3://; put any path in store.prefix, or the broker's key.prefix");
      // Ceph writes a tenant's bucket with a colon.
      require(text.matches("[\\w.:-]{1,255}"), "a bucket name of letters, digits, dots and dashes");
    }
    return text;
  }

  private static String region(String text) {
    require(text.matches("[\\w-]+"), "a region such as eu-west-1");
    return text;
  }

  @Override
  public Store open(StoreSettings settings) {
    return new S3Store(settings);
  }
}
