package dev.outrider.kafka;

import static java.util.Objects.requireNonNull;

import java.net.URI;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;

/** Makes the SDK's client from the plugin's settings. */
final class S3Clients {
  /** More than a broker has threads for remote reads, copies and deletions. */
  private static final int MAX_CONNECTIONS = 256;

  private S3Clients() {}

  static S3Client create(PluginSettings settings, AwsCredentialsProvider credentials) {
    // The SDK's default checksums break some S3-compatible stores.
    boolean checksums = settings.flag(PluginSettings.CHECKSUMS);
    S3ClientBuilder builder =
        S3Client.builder()
            .httpClientBuilder(Apache5HttpClient.builder().maxConnections(MAX_CONNECTIONS))
            .credentialsProvider(credentials)
            .forcePathStyle(settings.flag(PluginSettings.PATH_STYLE))
            .requestChecksumCalculation(
                checksums
                    ? RequestChecksumCalculation.WHEN_SUPPORTED
                    : RequestChecksumCalculation.WHEN_REQUIRED)
            .responseChecksumValidation(
                checksums
                    ? ResponseChecksumValidation.WHEN_SUPPORTED
                    : ResponseChecksumValidation.WHEN_REQUIRED);
    if (settings.flag(PluginSettings.LEGACY_MD5)) {
      builder.addPlugin(LegacyMd5Plugin.create());
    }
    URI endpoint = endpoint(settings);
    if (endpoint != null) {
      builder.endpointOverride(endpoint);
    }
    String region = settings.text(PluginSettings.REGION);
    if (region != null) {
      return builder.region(Region.of(region)).build();
    }
    try {
      return builder.build();
    } catch (SdkException e) {
      throw PluginSettings.invalid(
          PluginSettings.REGION,
          "is not set, and the AWS defaults name none; set it to the bucket's region");
    }
  }

  static @Nullable URI endpoint(PluginSettings settings) {
    return settings.url(PluginSettings.ENDPOINT, "https?://.*", "https://s3.example.com:9000");
  }

  static AwsCredentialsProvider credentials(PluginSettings settings) {
    String accessKey = settings.text(PluginSettings.ACCESS_KEY);
    String secretKey = settings.text(PluginSettings.SECRET_KEY);
    String token = settings.text(PluginSettings.SESSION_TOKEN);
    if (accessKey != null) {
      return StaticCredentialsProvider.create(
          CredentialsFile.of(accessKey, requireNonNull(secretKey), token));
    }
    CredentialsFile file = settings.file(PluginSettings.CREDENTIALS_FILE, CredentialsFile::new);
    if (file != null) {
      return file;
    }
    Class<?> provider = settings.type(PluginSettings.CREDENTIALS_PROVIDER);
    return provider == null ? DefaultCredentialsProvider.builder().build() : instantiate(provider);
  }

  private static AwsCredentialsProvider instantiate(Class<?> provider) {
    try {
      try {
        return (AwsCredentialsProvider) provider.getMethod("create").invoke(null);
      } catch (NoSuchMethodException e) {
        return provider.asSubclass(AwsCredentialsProvider.class).getConstructor().newInstance();
      }
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw PluginSettings.invalid(
          PluginSettings.CREDENTIALS_PROVIDER,
          "must name an AwsCredentialsProvider with a create() method or a constructor without arguments");
    }
  }
}
