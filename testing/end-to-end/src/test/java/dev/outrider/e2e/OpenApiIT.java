package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.atlassian.oai.validator.OpenApiInteractionValidator;
import com.atlassian.oai.validator.model.SimpleRequest;
import com.atlassian.oai.validator.model.SimpleResponse;
import com.atlassian.oai.validator.report.ValidationReport;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.setup.TokenProof;
import dev.outrider.testkit.Checkout;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/**
 * Real requests and answers against docs/openapi.yaml. A field that it does not describe is an
 * error too.
 */
class OpenApiIT extends RunningSidecar {
  private static final Path FILE = Checkout.resolve("docs/openapi.yaml");

  private final OpenApiInteractionValidator validator =
      OpenApiInteractionValidator.createForSpecificationUrl(FILE.toUri().toString()).build();
  private final List<String> exercised = new ArrayList<>();

  private List<String> complaints(int status, String method, String path, String... headers)
      throws Exception {
    URI url = (path.startsWith("/v1/") ? sidecar.dataUrl() : sidecar.adminUrl()).resolve(path);
    var answer = Http.send(method, url, headers);
    assertThat(answer.statusCode()).as(path).isEqualTo(status);
    exercised.add(method + " " + url.getPath() + " " + status);

    SimpleRequest.Builder request = new SimpleRequest.Builder(method, url.getPath());
    for (String pair : url.getQuery() == null ? new String[0] : url.getQuery().split("&")) {
      request.withQueryParam(pair.split("=")[0], pair.split("=")[1]);
    }
    request.withAuthorization(Token.AUTHORIZATION);
    if (headers.length > 0) {
      request.withHeader(headers[0], headers[1]);
    }
    SimpleResponse.Builder response = SimpleResponse.Builder.status(status).withBody(answer.body());
    answer.headers().map().forEach(response::withHeader);
    return validator.validate(request.build(), response.build()).getMessages().stream()
        .map(ValidationReport.Message::getKey)
        .toList();
  }

  private void conforms(int status, String method, String path, String... headers)
      throws Exception {
    assertThat(complaints(status, method, path, headers)).as(path).isEmpty();
  }

  @Test
  void describesEveryRouteAsItAnswers() throws Exception {
    SyntheticSegment first =
        new SyntheticSegment(LOG, 10, 0).append(2, 5, 5000).writeTo(bucket.folder());
    new SyntheticSegment(LOG, 30, 0).epoch(1, 30).append(2, 5, 100).writeTo(bucket.folder());
    String log = "/v1/logs/" + LOG;
    String segment = log + "/segments/" + first.name();

    conforms(200, "GET", "/v1/bucket", "Outrider-Bucket", bucket.name());
    conforms(409, "GET", "/v1/bucket", "Outrider-Prefix", "other%2F");
    conforms(409, "GET", log + "/fetch?offset=0", "Outrider-Bucket", "other");
    conforms(204, "GET", "/v1/proof", TokenProof.HEADER, new TokenProof(Token.VALUE).challenge());
    conforms(401, "GET", "/v1/proof", TokenProof.HEADER, "guess");
    conforms(200, "GET", log);
    conforms(200, "GET", "/v1/logs/empty-" + LOG);
    conforms(200, "GET", log + "/fetch?offset=0&onGap=skip&maxBytes=1&lastFetchedEpoch=-1");
    conforms(204, "GET", log + "/fetch?offset=40");
    conforms(409, "GET", log + "/fetch?offset=35&lastFetchedEpoch=0");
    conforms(410, "GET", log + "/fetch?offset=0");
    conforms(503, "GET", log + "/fetch?offset=20");
    SyntheticSegment damaged =
        new SyntheticSegment("damaged-" + LOG, 0, 0).append(1, 5, 100).writeTo(bucket.folder());
    Files.write(bucket.folder().resolve(damaged.key(".log")), new byte[damaged.bytes().length]);
    conforms(502, "GET", "/v1/logs/damaged-" + LOG + "/fetch?offset=0");
    conforms(206, "GET", segment + "/log", "Range", "bytes=5-");
    conforms(400, "GET", segment + "/log", "Range", "bytes=999999-");
    // The segment's other two indexes are empty, which the validator takes for a missing body.
    conforms(200, "GET", segment + "/indexes/offset");
    conforms(200, "GET", segment + "/indexes/leader-epoch");
    conforms(404, "GET", segment + "/indexes/transaction");
    conforms(200, "GET", segment + "/indexes/offset", "Outrider-Deadline-Ms", "60000");
    for (String malformed : List.of("0", "-1", "4s", "2147483648")) {
      assertThat(
              complaints(
                  400, "GET", segment + "/indexes/offset", "Outrider-Deadline-Ms", malformed))
          .isNotEmpty();
    }
    for (String path :
        List.of("/", "/healthz", "/readyz", "/metrics", "/streams", "/clients", "/failures")) {
      conforms(200, "GET", path);
    }
    conforms(204, "PUT", segment);
    conforms(204, "DELETE", segment);
    assertThat(complaints(400, "GET", log + "/fetch?offset=-1"))
        .as("what the server refuses, the description does")
        .isNotEmpty();

    new YAMLMapper()
        .readTree(FILE.toFile())
        .get("paths")
        .forEachEntry(
            (path, item) ->
                item.forEachEntry(
                    (method, operation) -> {
                      String pattern =
                          method.toUpperCase(Locale.ROOT)
                              + " "
                              + path.replaceAll("\\{\\w+}", "[^/]+")
                              + " 2..";
                      assertThat(
                              !operation.has("operationId")
                                  || exercised.stream().anyMatch(done -> done.matches(pattern)))
                          .as(pattern)
                          .isTrue();
                    }));
  }
}
