package dev.outrider.testkit;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.gaul.s3proxy.S3Proxy;
import org.gaul.s3proxy.auth.AuthenticationType;
import org.gaul.s3proxy.nio2blob.FilesystemNio2BlobStore;

/** S3Proxy in this process, which checks signatures and keeps each bucket in a folder. */
public final class EmbeddedS3 implements AutoCloseable {
  public static final String REGION = "us-east-1";

  /** The dummy access key, which is also the secret key. */
  public static final String KEY = "outrider-test";

  /** What a child process needs to reach this server and nothing else. */
  public static final Map<String, String> ENVIRONMENT =
      Map.of(
          "AWS_ACCESS_KEY_ID",
          KEY,
          "AWS_SECRET_ACCESS_KEY",
          KEY,
          "NO_GCE_CHECK",
          "true",
          "AWS_EC2_METADATA_DISABLED",
          "true");

  private final Path root;
  private final S3Proxy server;
  private final AtomicInteger buckets = new AtomicInteger();

  /** Starts the server on {@code root}, which must exist. */
  public EmbeddedS3(Path root) {
    this.root = root;
    this.server =
        S3Proxy.builder()
            .blobStore(new FilesystemNio2BlobStore(root.toString()))
            .awsAuthentication(AuthenticationType.AWS_V4, KEY, KEY)
            .endpoint(URI.create("http://127.0.0.1:0"))
            .stopTimeout(0)
            .build();
    try {
      server.start();
    } catch (Exception e) {
      throw new IllegalStateException("S3Proxy did not start", e);
    }
  }

  public URI endpoint() {
    return URI.create("http://127.0.0.1:" + server.getPort());
  }

  /** Creates an empty bucket. */
  public Bucket newBucket() throws IOException {
    String name = "bucket-" + buckets.incrementAndGet();
    return new Bucket(name, Files.createDirectory(root.resolve(name)), endpoint());
  }

  Path root() {
    return root;
  }

  @Override
  public void close() {
    try {
      server.stop();
    } catch (Exception e) {
      throw new IllegalStateException("S3Proxy did not stop", e);
    }
  }
}
