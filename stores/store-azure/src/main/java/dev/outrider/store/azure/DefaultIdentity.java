package dev.outrider.store.azure;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.credential.TokenRequestContext;
import com.azure.core.http.HttpPipelineBuilder;
import com.azure.core.util.Configuration;
import com.azure.identity.CredentialUnavailableException;
import com.azure.identity.DefaultAzureCredentialBuilder;
import com.azure.json.JsonProviders;
import com.azure.json.JsonReader;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.StoreException;
import dev.outrider.store.http.HttpTransport;
import dev.outrider.store.http.Reply;
import dev.outrider.store.http.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Microsoft's default chain: a service principal in the environment, a workload identity, and a
 * managed identity.
 */
final class DefaultIdentity implements AutoCloseable {
  private static final String SCOPE = "https://storage.azure.com/.default";
  private static final String CHOICE = "AZURE_TOKEN_CREDENTIALS";
  private static final Pattern ENTRA_CODE = Pattern.compile("AADSTS\\d{1,10}");

  /** No renewal starts while another hangs, so each must end. */
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(20);

  private final ExecutorService threads =
      Executors.newCachedThreadPool(HttpTransport.threads("identity"));
  private final TokenCredential chain;

  /** It sends nothing yet. {@code environment} holds the {@code AZURE_*} variables. */
  @SuppressWarnings("deprecation") // The only way to add a value to the process's own.
  DefaultIdentity(Configuration environment, Function<Request, CompletableFuture<Reply>> carrier) {
    Configuration configuration = environment.clone();
    if (configuration.get(CHOICE, "").isBlank()) {
      // The rest of the chain reads the logins of desktop tools, some of them with native code.
      // And a workload identity that cannot be used must not leave a pod signing in as its node.
      boolean isWorkload =
          !configuration.get("AZURE_FEDERATED_TOKEN_FILE", "").isBlank()
              && configuration.get("AZURE_CLIENT_SECRET", "").isBlank()
              && configuration.get("AZURE_CLIENT_CERTIFICATE_PATH", "").isBlank();
      configuration.put(CHOICE, isWorkload ? "WorkloadIdentityCredential" : "prod");
    }
    LibraryClient client =
        new LibraryClient(
            (request, context) ->
                carrier
                    .apply(request)
                    .orTimeout(REQUEST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                    .thenApply(DefaultIdentity::wellFormed));
    try {
      chain =
          new DefaultAzureCredentialBuilder()
              .configuration(configuration)
              .pipeline(new HttpPipelineBuilder().httpClient(client).build())
              .executorService(threads)
              // It would ask the public cloud about the authority that the operator has named.
              .disableInstanceDiscovery()
              .build();
    } catch (RuntimeException | LinkageError e) {
      throw new SettingsException(
          "the environment describes no usable Azure identity; check "
              + CHOICE
              + ", AZURE_AUTHORITY_HOST and AZURE_TENANT_ID");
    }
  }

  /** The library would log a success that it cannot parse, with any token in it. */
  private static Reply wellFormed(Reply reply) {
    if (reply.succeeded()) {
      try (JsonReader json = JsonProviders.createReader(reply.body())) {
        json.readMap(JsonReader::readUntyped);
      } catch (IOException | RuntimeException e) {
        throw new StoreException(StoreException.Kind.UNAVAILABLE, "the answer is not JSON");
      }
    }
    return reply;
  }

  /** Blocks. Its failure keeps nothing of the library's, which quotes answers. */
  AccessToken token() {
    try {
      return chain.getTokenSync(new TokenRequestContext().addScopes(SCOPE));
    } catch (RuntimeException | LinkageError e) {
      throw new StoreException(StoreException.Kind.UNAVAILABLE, explain(e))
          .blamingCredentials(true);
    }
  }

  private static String explain(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      Matcher code = ENTRA_CODE.matcher(String.valueOf(cause.getMessage()));
      if (code.find()) {
        return "Microsoft Entra ID refused this process's identity (" + code.group() + ")";
      } else if (cause instanceof StoreException) {
        return "no token came from the identity's endpoint: " + cause.getMessage();
      }
    }
    return failure instanceof CredentialUnavailableException
        ? "found no Azure credentials; set an access key or a SAS token, or give this process a workload or managed identity"
        : "got no token for this process's Azure identity; check the AZURE_* variables, and that the identity is assigned";
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
