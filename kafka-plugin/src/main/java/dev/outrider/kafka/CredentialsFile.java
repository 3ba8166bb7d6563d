package dev.outrider.kafka;

import dev.outrider.setup.Quotes;
import dev.outrider.setup.SmallFiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;

/** Credentials from a properties file, which is read again whenever it has changed. */
final class CredentialsFile implements AwsCredentialsProvider {
  private static final Logger LOG = LoggerFactory.getLogger(CredentialsFile.class);

  private final Path file;
  private AwsCredentials credentials;
  private long modifiedMillis;

  /**
   * Throws {@link IllegalArgumentException} with a phrase that says what is wrong with the file.
   */
  CredentialsFile(Path file) {
    this.file = file;
    this.modifiedMillis = file.toFile().lastModified();
    this.credentials = read(file);
  }

  @Override
  public synchronized AwsCredentials resolveCredentials() {
    long modified = file.toFile().lastModified();
    if (modified != modifiedMillis) {
      modifiedMillis = modified;
      try {
        credentials = read(file);
      } catch (IllegalArgumentException e) {
        LOG.warn("Keeping the old credentials, because {} {}", file, e.getMessage());
      }
    }
    return credentials;
  }

  private static AwsCredentials read(Path file) {
    Map<String, String> values = new HashMap<>();
    SmallFiles.properties(file)
        .forEach(
            (name, value) ->
                values.put(
                    name.replaceFirst("^rsm\\.config\\.storage\\.", ""), Quotes.strip(value)));
    values.values().removeIf(String::isEmpty);
    String accessKey = values.get("aws.access.key.id");
    String secretKey = values.get("aws.secret.access.key");
    if (accessKey == null || secretKey == null) {
      throw new IllegalArgumentException("lacks aws.access.key.id or aws.secret.access.key");
    }
    return of(accessKey, secretKey, values.get("aws.session.token"));
  }

  static AwsCredentials of(String accessKey, String secretKey, @Nullable String token) {
    return token == null
        ? AwsBasicCredentials.create(accessKey, secretKey)
        : AwsSessionCredentials.create(accessKey, secretKey, token);
  }
}
