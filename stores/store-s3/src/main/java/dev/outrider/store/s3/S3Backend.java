package dev.outrider.store.s3;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSetting;
import dev.outrider.store.StoreSettings;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;

/** The settings of an S3 bucket. */
public final class S3Backend implements Backend {
  /** S3 refuses smaller parts. */
  private static final int MIN_PART_BYTES = 5 << 20;

  static final StoreSetting<String> BUCKET =
      StoreSetting.of(
          "s3.bucket",
          "storage.s3.bucket.name",
          null,
          S3Backend::bucketName,
          "The bucket's name, or an access point's ARN.");
  static final StoreSetting<String> REGION =
      StoreSetting.of(
          "s3.region", "storage.s3.region", null, S3Backend::region, "The bucket's region.");
  static final StoreSetting<URI> ENDPOINT =
      StoreSetting.of(
          "s3.endpoint",
          "storage.s3.endpoint.url",
          null,
          Values::url,
          "The URL of an S3-compatible store.");
  static final StoreSetting<Boolean> PATH_STYLE =
      StoreSetting.of(
          "s3.path.style",
          "storage.s3.path.style.access.enabled",
          "false",
          Values::bool,
          "Put the bucket in the path instead of the host name.");
  static final StoreSetting<Integer> PART_BYTES =
      StoreSetting.brokerOnly(
          "storage.s3.multipart.upload.part.size",
          "8388608",
          Values.whole(MIN_PART_BYTES, Integer.MAX_VALUE));
  static final StoreSetting<String> STORAGE_CLASS =
      StoreSetting.brokerOnly("storage.s3.storage.class", null, text -> text);
  static final StoreSetting<Boolean> LEGACY_MD5 =
      StoreSetting.brokerOnly("storage.s3.legacy.md5.plugin.enabled", "false", Values::bool);
  static final StoreSetting<Boolean> CHECKSUMS =
      StoreSetting.brokerOnly("storage.aws.checksum.check.enabled", "false", Values::bool);
  static final StoreSetting<String> ACCESS_KEY = secret("storage.aws.access.key.id");
  static final StoreSetting<String> SECRET_KEY = secret("storage.aws.secret.access.key");
  static final StoreSetting<String> SESSION_TOKEN = secret("storage.aws.session.token");
  static final StoreSetting<Path> CREDENTIALS_FILE =
      StoreSetting.brokerOnly("storage.aws.credentials.file", null, Values::path).asSecret();
  static final StoreSetting<String> CREDENTIALS_PROVIDER =
      StoreSetting.brokerOnly("storage.aws.credentials.provider.class", null, text -> text);

  /** For {@link java.util.ServiceLoader}. */
  public S3Backend() {}

  private static StoreSetting<String> secret(String name) {
    return StoreSetting.<String>brokerOnly(name, null, text -> text).asSecret();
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
  public String type() {
    return "s3";
  }

  @Override
  public String brokerClassName() {
    return "io.aiven.kafka.tieredstorage.storage.s3.S3Storage";
  }

  @Override
  public StoreSetting<String> bucket() {
    return BUCKET;
  }

  @Override
  public StoreSetting<Integer> partBytes() {
    return PART_BYTES;
  }

  @Override
  public List<StoreSetting<?>> settings() {
    return List.of(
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
        CREDENTIALS_PROVIDER);
  }

  @Override
  public Store open(StoreSettings settings) {
    return S3Store.open(settings);
  }
}
