package dev.outrider.store.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.store.StoreException;
import dev.outrider.store.Stores;
import dev.outrider.testkit.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;

public class S3CredentialsTest extends S3Fixture {
  private static final String PROVIDER = "storage.aws.credentials.provider.class";

  /** It has neither {@code create()} nor a constructor to call. */
  public static final class Built implements AwsCredentialsProvider {
    static volatile Callable<AwsCredentials> source;

    public static final class Builder {
      public Built build() {
        return new Built();
      }
    }

    private Built() {}

    public static Builder builder() {
      return new Builder();
    }

    @Override
    public AwsCredentials resolveCredentials() {
      try {
        return source.call();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    }
  }

  private String keyUsed() {
    store.readAll("key", 1).join();
    return lastHeader("Authorization").replaceAll(".*Credential=(\\w+)/.*", "$1");
  }

  private static AwsCredentials expiringIn(Duration left) {
    return AwsSessionCredentials.builder()
        .accessKeyId("old")
        .secretAccessKey("s")
        .sessionToken("t")
        .expirationTime(Instant.now().plus(left))
        .build();
  }

  @Test
  void readsGoOnWithTheOldKeyWhileARenewalHangs() throws Exception {
    Built.source = () -> expiringIn(Duration.ofHours(1));
    open(Map.of(PROVIDER, Built.class.getName()));
    assertThat(keyUsed()).isEqualTo("old");

    CompletableFuture<AwsCredentials> renewal = new CompletableFuture<>();
    AtomicInteger renewals = new AtomicInteger();
    Built.source =
        () -> {
          renewals.incrementAndGet();
          return renewal.get();
        };
    Await.until("a renewal hangs", () -> keyUsed().equals("old") && renewals.get() > 0);
    assertThat(List.of(keyUsed(), keyUsed())).containsOnly("old");
    assertThat(renewals).hasValue(1);
    renewal.complete(AwsBasicCredentials.create("new", "s"));
    Await.until("the new key is used", () -> keyUsed().equals("new"));
  }

  @Test
  void aKeyThatHasExpiredDoesNotHideAFailedRenewal() throws Exception {
    Built.source = () -> expiringIn(Duration.ofHours(-1));
    open(Map.of(PROVIDER, Built.class.getName()));
    keyUsed();
    Built.source =
        () -> {
          throw new IOException("STS is away");
        };
    Await.until("a read fails", () -> catchThrowable(this::keyUsed) != null);
    assertThat(Stores.failsAs(StoreException.Kind.UNAVAILABLE, store.readAll("key", 1)))
        .contains("STS is away");
  }

  @Test
  void aCredentialsFileIsFollowed(@TempDir Path folder) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("aws"), "aws.access.key.id=old\naws.secret.access.key=s\n");
    open(Map.of("storage.aws.credentials.file", file.toString()));
    assertThat(keyUsed()).isEqualTo("old");
    Files.writeString(
        file,
        "rsm.config.storage.aws.access.key.id=new\r\naws.secret.access.key=s\r\naws.session.token=t");
    Await.until("the new key is used", () -> keyUsed().equals("new"));
    assertThat(lastHeader("X-Amz-Security-Token")).isEqualTo("t");
  }

  @Test
  void anAccessPointsArnIsABucket() {
    // The SDK puts the access point in front of the host, so nothing is sent.
    String arn = "arn:aws:s3:us-east-1:123456789012:accesspoint/tiered";
    assertThat(S3Backend.BUCKET.parser().apply(arn)).isEqualTo(arn);
    open(Map.of("storage.s3.bucket.name", arn, "storage.s3.path.style.access.enabled", "false"));
  }
}
