package dev.outrider.store.azure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Map.entry;

import dev.outrider.loop.Futures;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.Reply;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sorts Azure's answers by what the caller should do, and says them in plain words. */
final class AzureFailures {
  private static final String EXPIRED_TOKEN = "the identity's token has expired";
  private static final String WRONG_CREDENTIALS =
      "the credentials are wrong, or belong to another account";
  private static final String NO_RIGHT =
      "the credentials lack the right to do this; check the identity's roles, or the SAS token's permissions";
  private static final String NO_CREDENTIALS =
      "the container is not open to the public; give credentials";
  private static final String OVERTAKEN =
      "the upload's blocks are gone; something else wrote or deleted this blob meanwhile";
  private static final Pattern CODE = Pattern.compile("<Code>(\\w{1,64})</Code>");

  private static final Map<String, String> BY_CODE =
      Map.ofEntries(
          entry(
              "ContainerNotFound", "the container does not exist; check its name and the account"),
          entry("ContainerBeingDeleted", "the container is being deleted"),
          entry("AccountIsDisabled", "the storage account is disabled"),
          entry("AuthenticationFailed", WRONG_CREDENTIALS),
          entry("InvalidAuthenticationInfo", WRONG_CREDENTIALS),
          entry("NoAuthenticationInformation", NO_CREDENTIALS),
          entry("PublicAccessNotPermitted", NO_CREDENTIALS),
          entry(
              "KeyBasedAuthenticationNotPermitted",
              "the account does not allow access keys; use an identity"),
          entry(
              "AuthorizationFailure",
              "the account does not let this request in; check its network rules and the credentials"),
          entry("AuthorizationPermissionMismatch", NO_RIGHT),
          entry("AuthorizationResourceTypeMismatch", NO_RIGHT),
          entry("AuthorizationServiceMismatch", NO_RIGHT),
          entry("InsufficientAccountPermissions", NO_RIGHT),
          entry("AuthorizationSourceIPMismatch", "the SAS token is not for this machine's address"),
          entry("AccountRequiresHttps", "the account requires an https:// endpoint"),
          entry(
              "BlobArchived",
              "the blob is archived; rehydrate it, and check the account's lifecycle rules"),
          entry("BlobBeingRehydrated", "the blob is archived, and still being rehydrated"),
          entry("BlobImmutableDueToPolicy", "an immutability policy protects the blob"),
          entry("BlobImmutableDueToLegalHold", "a legal hold protects the blob"),
          entry("InvalidBlockList", OVERTAKEN),
          entry("Md5Mismatch", "the bytes were damaged on their way to the store"));

  /** Refusals that the next attempt may not meet. */
  private static final Set<String> PASSING = Set.of("Md5Mismatch", "OperationTimedOut");

  private static final Set<String> OF_CREDENTIALS =
      Set.of("AuthenticationFailed", "InvalidAuthenticationInfo");

  private AzureFailures() {}

  /** Throws unless this is Azure's own word that it did what was asked. */
  static void check(String method, Reply reply) {
    if (!reply.succeeded()) {
      throw ofError(reply);
    }
    // The broker deletes its own copy after an upload, so a bare success from anybody will not do.
    boolean receipt = reply.header("x-ms-request-id") != null;
    boolean done =
        switch (method) {
          case "PUT" -> reply.status() == 201 && receipt;
          case "DELETE" -> reply.status() == 202 && receipt;
          default -> reply.status() == 200 || reply.status() == 206;
        };
    if (!done) {
      throw notAzure();
    }
  }

  static StoreException notAzure() {
    return new StoreException(
        Kind.UNAVAILABLE, "the answer is not Azure's; check the endpoint, and any proxy");
  }

  /** It keeps neither the text nor the cause of the library's, which can quote a SAS token. */
  static StoreException classify(Throwable failure) {
    return new StoreException(
        Kind.UNAVAILABLE,
        "the request failed in Azure's library ("
            + Futures.cause(failure).getClass().getSimpleName()
            + ")");
  }

  static boolean isExpiredToken(Throwable failure) {
    return failure instanceof StoreException e
        && e.blamesCredentials()
        && e.kind() == Kind.UNAVAILABLE;
  }

  private static StoreException ofError(Reply reply) {
    String body = new String(reply.body(), ISO_8859_1);
    String code = codeOf(reply, body);
    String answer = ("Azure answered " + reply.status() + " " + code).strip();
    String cause = causeOf(code, body);
    Kind kind;
    if (EXPIRED_TOKEN.equals(cause) || PASSING.contains(code)) {
      kind = Kind.UNAVAILABLE;
    } else if (reply.status() == 404 && code.equals("BlobNotFound")) {
      // A missing container, or a proxy's 404, says nothing about the blob.
      kind = Kind.NOT_FOUND;
    } else {
      kind = Kind.ofStatus(reply.status());
    }
    return new StoreException(kind, cause == null ? answer : cause + " (" + answer + ")")
        .blamingCredentials(OF_CREDENTIALS.contains(code))
        .withRetryAfter(reply.header("Retry-After"));
  }

  private static String codeOf(Reply reply, String body) {
    String header = reply.header("x-ms-error-code");
    if (header != null && header.matches("\\w{1,64}")) {
      return header;
    }
    Matcher inBody = CODE.matcher(body);
    return inBody.find() ? inBody.group(1) : "";
  }

  /** Some codes cover several causes, which only the body's details tell apart. */
  private static @Nullable String causeOf(String code, String body) {
    String cause = BY_CODE.get(code);
    if (WRONG_CREDENTIALS.equals(cause)) {
      if (body.contains("token is expired") || body.contains("Lifetime validation failed")) {
        return EXPIRED_TOKEN;
      } else if (body.contains("Signed expiry time") || body.contains("specified time frame")) {
        return "the SAS token has expired, or is not valid yet; give a new one";
      } else if (body.contains("Request date header too old")) {
        return "this machine's clock is wrong";
      }
    } else if (code.equals("InvalidHeaderValue") && body.contains("x-ms-version")) {
      return "the service is older than version " + Requests.VERSION.getVersion();
    }
    return cause;
  }
}
