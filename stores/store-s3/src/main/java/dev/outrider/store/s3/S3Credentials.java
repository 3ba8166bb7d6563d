package dev.outrider.store.s3;

import dev.outrider.setup.ReloadedFile;
import dev.outrider.setup.SmallFiles;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Renewed;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.IdentityProvider;
import software.amazon.awssdk.identity.spi.ResolveIdentityRequest;
import software.amazon.awssdk.utils.IoUtils;
import software.amazon.awssdk.utils.builder.Buildable;

/** The credentials that the settings name, which a request never waits for while it has some. */
final class S3Credentials implements IdentityProvider<AwsCredentialsIdentity>, AutoCloseable {
  private final AwsCredentialsProvider provider;
  private final Renewed<AwsCredentials> current;

  S3Credentials(AwsCredentialsProvider provider, HttpTransport transport) {
    this.provider = provider;
    this.current =
        transport.renewed(
            provider::resolveCredentials,
            old -> old.expirationTime().map(Instant.now()::isBefore).orElse(true));
  }

  static AwsCredentialsProvider providerOf(StoreSettings settings) {
    String accessKey = settings.find(S3Backend.ACCESS_KEY);
    String secretKey = settings.find(S3Backend.SECRET_KEY);
    settings.requireTogether(S3Backend.ACCESS_KEY, S3Backend.SECRET_KEY);
    settings.atMostOne(
        S3Backend.ACCESS_KEY, S3Backend.CREDENTIALS_FILE, S3Backend.CREDENTIALS_PROVIDER);
    if (accessKey != null && secretKey != null) {
      return StaticCredentialsProvider.create(
          of(accessKey, secretKey, settings.find(S3Backend.SESSION_TOKEN)));
    }
    ReloadedFile<AwsCredentials> file =
        settings.file(
            S3Backend.CREDENTIALS_FILE, path -> new ReloadedFile<>(path, S3Credentials::read));
    if (file != null) {
      return file::get;
    }
    String className = settings.find(S3Backend.CREDENTIALS_PROVIDER);
    if (className == null || className.equals(DefaultCredentialsProvider.class.getName())) {
      return new DefaultChain();
    }
    try {
      return (AwsCredentialsProvider) instantiate(Class.forName(className));
    } catch (ClassNotFoundException e) {
      throw settings.invalid(
          S3Backend.CREDENTIALS_PROVIDER,
          "names " + className + ", which is not on the class path; put its jar beside Outrider's");
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      throw settings.invalid(
          S3Backend.CREDENTIALS_PROVIDER,
          "must name an AwsCredentialsProvider that create(), builder().build() or a constructor"
              + " makes without arguments");
    }
  }

  private static Object instantiate(Class<?> type) throws ReflectiveOperationException {
    Method create = factory(type, "create");
    if (create != null) {
      return create.invoke(null);
    }
    Method factory = factory(type, "builder");
    if (factory == null) {
      return type.getConstructor().newInstance();
    }
    Object builder = factory.invoke(null);
    return builder instanceof Buildable known
        ? known.build()
        : factory.getReturnType().getMethod("build").invoke(builder);
  }

  private static @Nullable Method factory(Class<?> type, String name) {
    return Stream.of(type.getMethods())
        .filter(method -> method.getName().equals(name) && method.getParameterCount() == 0)
        .filter(method -> Modifier.isStatic(method.getModifiers()))
        .findFirst()
        .orElse(null);
  }

  private static AwsCredentials read(Path file) {
    Map<String, String> values = new HashMap<>();
    SmallFiles.properties(file)
        .forEach(
            (name, value) ->
                values.put(name.replaceFirst("^rsm\\.config\\.storage\\.", ""), value.trim()));
    values.values().removeIf(String::isEmpty);
    String accessKey = values.get("aws.access.key.id");
    String secretKey = values.get("aws.secret.access.key");
    if (accessKey == null || secretKey == null) {
      throw new IllegalArgumentException("lacks aws.access.key.id or aws.secret.access.key");
    }
    return of(accessKey, secretKey, values.get("aws.session.token"));
  }

  private static AwsCredentials of(String accessKey, String secretKey, @Nullable String token) {
    return token == null
        ? AwsBasicCredentials.create(accessKey, secretKey)
        : AwsSessionCredentials.create(accessKey, secretKey, token);
  }

  @Override
  public Class<AwsCredentialsIdentity> identityType() {
    return AwsCredentialsIdentity.class;
  }

  @Override
  public CompletableFuture<AwsCredentials> resolveIdentity(ResolveIdentityRequest request) {
    return current();
  }

  CompletableFuture<AwsCredentials> current() {
    return current.get();
  }

  @Override
  public void close() {
    IoUtils.closeIfCloseableV2(provider, null);
  }
}
