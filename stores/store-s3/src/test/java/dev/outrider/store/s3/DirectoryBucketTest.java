package dev.outrider.store.s3;

import static dev.outrider.testkit.ScriptedServer.answer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import dev.outrider.store.Stores;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.ScriptedServer.Received;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Against a model of S3 Express One Zone, made from what its documentation says that it refuses.
 */
class DirectoryBucketTest extends S3Fixture {
  private final List<String> keys = new ArrayList<>();

  @BeforeEach
  void openADirectoryBucket() {
    open(
        Map.of(
            "storage.s3.bucket.name", "tiered--use1-az4--x-s3",
            "storage.s3.path.style.access.enabled", "false"));
    server.script(this::express);
  }

  private ScriptedServer.Answer express(Received request) {
    String target = URLDecoder.decode(request.target(), UTF_8);
    if (target.endsWith("?session")) {
      return answer(
          200,
          "<CreateSessionResult><Credentials><SessionToken>t</SessionToken><SecretAccessKey>s</SecretAccessKey><AccessKeyId>a</AccessKeyId><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>");
    } else if (!request.headers().containsKey("x-amz-s3session-token")) {
      return error(403, "AccessDenied");
    } else if (request.method().equals("PUT")) {
      return request.headers().containsKey("Content-MD5")
          ? error(501, "NotImplemented")
          : answer(200, "", "ETag: \"1\"");
    }
    String prefix = target.replaceAll(".*prefix=?([^&]*).*", "$1");
    if (target.contains("start-after")
        || !target.contains("delimiter=/")
        || !(prefix.isEmpty() || prefix.endsWith("/"))) {
      return error(400, "InvalidRequest");
    }
    int from =
        target.contains("token=")
            ? Integer.parseInt(target.replaceAll(".*token=(\\d+).*", "$1"))
            : 0;
    List<String> all =
        keys.stream()
            .filter(key -> key.startsWith(prefix))
            .map(
                key ->
                    key.indexOf('/', prefix.length()) < 0
                        ? key
                        : key.substring(0, key.indexOf('/', prefix.length()) + 1))
            .distinct()
            .toList();
    int to = Math.min(from + 700, all.size());
    return answer(
        200,
        "<ListBucketResult><IsTruncated>%s</IsTruncated><NextContinuationToken>%d</NextContinuationToken>%s</ListBucketResult>"
            .formatted(
                to < all.size(),
                to,
                all.subList(from, to).stream()
                    .map(
                        key ->
                            key.endsWith("/")
                                ? "<CommonPrefixes><Prefix>" + key + "</Prefix></CommonPrefixes>"
                                : "<Contents><Key>" + key + "</Key><Size>1</Size></Contents>")
                    .collect(Collectors.joining())));
  }

  @ParameterizedTest
  @CsvSource({"'',''", "t/lo,t/log/0099", "t/log/,''", "'',t/log/:", "t,t-2/0/a", "x,''"})
  void listsInOrderAndFromAKey(String prefix, String after) {
    IntStream.range(0, 1500).mapToObj("t/log/%04d"::formatted).forEach(keys::add);
    keys.addAll(List.of("a", "t-2/0/a", "t-2/0/b", "t-2/1/a", "t.x", "t/m", "t/other/0", "u/0"));
    Collections.shuffle(keys, new Random(1));
    List<String> listed = new ArrayList<>();
    String token = null;
    do {
      ObjectStore.Page page = store.list(prefix, after, token).join();
      assertThat(page.objects()).hasSizeLessThanOrEqualTo(1000);
      page.objects().forEach(object -> listed.add(object.key()));
      token = page.nextToken();
    } while (token != null);
    assertThat(listed)
        .isEqualTo(
            keys.stream()
                .filter(key -> key.startsWith(prefix) && key.compareTo(after) > 0)
                .sorted()
                .toList());
  }

  @Test
  void theFirstPageOfALargeBucketTakesARequestForEachFolderOnItsWay() {
    IntStream.range(0, 40_000).forEach(i -> keys.add("t/" + i % 100 + "/" + i));
    assertThat(store.list("", "", null).join().objects()).hasSize(400);
    assertThat(server.received()).filteredOn(it -> it.target().contains("list-type")).hasSize(3);
  }

  @Test
  void aFolderThatIsTooLargeToSortIsRefusedByName() {
    IntStream.rangeClosed(0, 700 * DirectoryListing.MAX_PAGES_OF_A_FOLDER)
        .forEach(i -> keys.add("t/" + i));
    assertThat(Stores.failsAs(StoreException.Kind.REFUSED, store.list("t/", "", null)))
        .contains("directory bucket");
  }

  @Test
  void uploadsWithTheDigestThatItTakes() {
    store.writer().put("key", Stores.whole("123456789".getBytes(UTF_8))).join();
    assertThat(lastHeader("x-amz-checksum-crc32")).isEqualTo("y/Q5Jg==");
  }

  /** The store then grants the most that the policy allows, which for the sidecar is to read. */
  @Test
  void asksForASessionOfNoParticularMode() {
    store.list("", "", null).join();
    assertThat(server.received())
        .filteredOn(request -> request.target().endsWith("?session"))
        .singleElement()
        .matches(request -> !request.headers().containsKey("x-amz-create-session-mode"));
  }
}
