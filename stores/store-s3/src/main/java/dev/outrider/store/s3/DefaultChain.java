package dev.outrider.store.s3;

import static java.util.Objects.requireNonNull;

import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.util.Collections;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.SystemPropertyCredentialsProvider;
import software.amazon.awssdk.auth.credentials.WebIdentityTokenFileCredentialsProvider;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.SdkSystemSetting;
import software.amazon.awssdk.core.exception.SdkServiceException;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.profiles.ProfileFileSystemSetting;
import software.amazon.awssdk.utils.IoUtils;

/**
 * The sources of the SDK's default chain, in its order. That chain takes the first that answers, so
 * a moment's trouble at STS leaves a pod signing as its node. This one takes the first that is
 * configured, and fails if that does.
 */
final class DefaultChain implements AwsCredentialsProvider, AutoCloseable {
  /** A profile with none of these only sets a region or the like. */
  private static final Set<String> IDENTIFYING =
      Set.of(
          "aws_access_key_id",
          "role_arn",
          "web_identity_token_file",
          "credential_process",
          "sso_session",
          "sso_account_id",
          "login_session");

  /**
   * STS's refusals that the next attempt, or the next content of the token's file, may not meet.
   */
  private static final Set<String> PASSING =
      Set.of("IDPCommunicationError", "InvalidIdentityToken", "ExpiredTokenException");

  /** {@code isRemote} if it may fail for a while without anybody's mistake. */
  private record Source(
      String name, Supplier<AwsCredentialsProvider> create, boolean isRemote, String advice) {}

  private @Nullable Source source;
  private volatile @Nullable AwsCredentialsProvider provider;
  private boolean hasAnswered;

  /** Blocks. Only one thread calls it at a time. */
  @Override
  public AwsCredentials resolveCredentials() {
    // Until one has answered, a file of credentials may yet appear.
    Source chosen = hasAnswered ? requireNonNull(source) : configured();
    try {
      AwsCredentialsProvider current = provider;
      if (current == null || !hasAnswered) {
        close();
        source = chosen;
        current = chosen.create().get();
        provider = current;
      }
      AwsCredentials credentials = current.resolveCredentials();
      hasAnswered = true;
      return credentials;
    } catch (RuntimeException e) {
      throw explain(chosen, e);
    }
  }

  private static Source configured() {
    String profile = ProfileFileSystemSetting.AWS_PROFILE.getStringValueOrThrow();
    if (!System.getProperty(SdkSystemSetting.AWS_ACCESS_KEY_ID.property(), "").isBlank()) {
      return new Source(
          "the JVM's properties", SystemPropertyCredentialsProvider::create, false, "");
    } else if (isSet(SdkSystemSetting.AWS_ACCESS_KEY_ID)) {
      return new Source(
          "the environment", EnvironmentVariableCredentialsProvider::create, false, "");
    } else if (isSet(SdkSystemSetting.AWS_WEB_IDENTITY_TOKEN_FILE)) {
      return new Source(
          "the web identity",
          WebIdentityTokenFileCredentialsProvider::create,
          false,
          "; check AWS_ROLE_ARN, AWS_WEB_IDENTITY_TOKEN_FILE and the role's trust policy");
    } else if (identifies(profile)) {
      return new Source(
          "the profile " + profile,
          ProfileCredentialsProvider::create,
          false,
          "; check that profile, and run 'aws sso login' if it uses SSO");
    } else if (isSet(SdkSystemSetting.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI)
        || isSet(SdkSystemSetting.AWS_CONTAINER_CREDENTIALS_FULL_URI)) {
      return new Source("the container's endpoint", ContainerCredentialsProvider::create, true, "");
    }
    return new Source(
        "the instance's role",
        InstanceProfileCredentialsProvider::create,
        false,
        "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or give this process a role");
  }

  private static boolean isSet(SdkSystemSetting setting) {
    return !setting.getStringValue().orElse("").isBlank();
  }

  /** A profile that is named and absent, or in a broken file, is a mistake that must show. */
  private static boolean identifies(String profile) {
    try {
      return ProfileFile.defaultProfileFile()
          .profile(profile)
          .map(found -> !Collections.disjoint(found.properties().keySet(), IDENTIFYING))
          .orElse(!profile.isBlank() && !profile.equals("default"));
    } catch (RuntimeException e) {
      return true;
    }
  }

  /** It keeps no text of a service's, or of a program's, which can quote a token. */
  private StoreException explain(Source chosen, RuntimeException failure) {
    Kind kind = chosen.isRemote() || hasAnswered ? Kind.UNAVAILABLE : Kind.REFUSED;
    String why = String.valueOf(failure.getMessage()).lines().findFirst().orElse("");
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof AwsServiceException answer && answer.awsErrorDetails() != null) {
        String code = S3Failures.plain(answer.awsErrorDetails().errorCode());
        why =
            "%s answered %d %s"
                .formatted(
                    String.valueOf(answer.awsErrorDetails().serviceName()).toUpperCase(Locale.ROOT),
                    answer.statusCode(),
                    code)
                .strip();
        kind =
            answer.isThrottlingException()
                ? Kind.THROTTLED
                : PASSING.contains(code) ? Kind.UNAVAILABLE : Kind.ofStatus(answer.statusCode());
        break;
      } else if (cause instanceof SdkServiceException answer) {
        why = "it answered " + answer.statusCode();
        kind = Kind.ofStatus(answer.statusCode());
        break;
      } else if (cause instanceof StoreException unanswered) {
        why = unanswered.getMessage();
        kind = unanswered.kind();
        break;
      }
    }
    return new StoreException(
            kind,
            "got no AWS credentials from %s (%s)%s"
                .formatted(chosen.name(), why, kind == Kind.REFUSED ? chosen.advice() : ""))
        .blamingCredentials(true);
  }

  @Override
  public void close() {
    IoUtils.closeIfCloseableV2(provider, null);
  }
}
