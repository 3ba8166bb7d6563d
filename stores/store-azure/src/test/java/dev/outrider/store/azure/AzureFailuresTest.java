package dev.outrider.store.azure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.http.Reply;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AzureFailuresTest {
  private static StoreException failure(
      String method, int status, String body, Map<String, List<String>> headers) {
    return catchThrowableOfType(
        StoreException.class,
        () -> AzureFailures.check(method, new Reply(status, headers, body.getBytes(UTF_8))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          404 | BlobNotFound                    | | NOT_FOUND   | 404 BlobNotFound
          404 | ContainerNotFound               | | REFUSED     | the container does not exist
          404 | ResourceNotFound                | | REFUSED     | 404 ResourceNotFound
          500 | BlobNotFound                    | | UNAVAILABLE | 500
          416 | InvalidRange                    | | WRONG_SIZE  | 416
          503 | ServerBusy                      | | THROTTLED   | ServerBusy
          500 | OperationTimedOut               | | UNAVAILABLE | OperationTimedOut
          400 | Md5Mismatch                     | | UNAVAILABLE | damaged on their way
          400 | InvalidBlockList                | | REFUSED     | wrote or deleted this blob meanwhile
          409 | BlobArchived                    | | REFUSED     | the blob is archived
          409 | BlobBeingRehydrated             | | REFUSED     | the blob is archived
          403 | AuthorizationPermissionMismatch | | REFUSED     | lack the right
          403 | AuthorizationFailure            | | REFUSED     | network rules
          400 | InvalidHeaderValue        | x-ms-version                                      | REFUSED     | older than version 2026-02-06
          401 | InvalidAuthenticationInfo | Lifetime validation failed. The token is expired. | UNAVAILABLE | token has expired
          401 | InvalidAuthenticationInfo | Issuer validation failed.                         | REFUSED     | credentials are wrong
          403 | AuthenticationFailed      | The MAC signature 'hunter2' is not the same       | REFUSED     | credentials are wrong
          403 | AuthenticationFailed      | Signature not valid in the specified time frame   | REFUSED     | SAS token has expired
          403 | AuthenticationFailed      | Request date header too old                       | REFUSED     | clock is wrong
          """)
  void sortsAnErrorAndSaysItInPlainWords(
      int status, String code, String detail, Kind kind, String words) {
    StoreException failure = failure("GET", status, Azure.error(code, detail), Map.of());
    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure).hasNoCause().message().contains(words).doesNotContain("hunter2");
  }

  @Test
  void takesTheCodeFromItsHeaderIfThatIsOneWord() {
    assertThat(
            failure("DELETE", 404, "", Map.of("x-ms-error-code", List.of("BlobNotFound"))).kind())
        .isEqualTo(Kind.NOT_FOUND);
    assertThat(failure("GET", 404, "", Map.of("x-ms-error-code", List.of("no sig=hunter2"))))
        .hasMessage("Azure answered 404");
  }

  @ParameterizedTest
  @CsvSource({
    "PUT,200,true",
    "PUT,201,false",
    "DELETE,200,true",
    "DELETE,202,false",
    "GET,204,true"
  })
  void aSuccessMustBeTheOneThatAzureGives(String method, int status, boolean withId) {
    StoreException failure =
        failure(method, status, "", withId ? Map.of("x-ms-request-id", List.of("1")) : Map.of());
    assertThat(failure.kind()).isEqualTo(Kind.UNAVAILABLE);
    assertThat(failure).hasMessageContaining("not Azure's");
  }

  @Test
  void keepsNoWordsOfTheLibrarys() {
    assertThat(AzureFailures.classify(new IllegalArgumentException("?sig=hunter2")))
        .hasNoCause()
        .hasMessage("the request failed in Azure's library (IllegalArgumentException)");
  }
}
