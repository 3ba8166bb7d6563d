package dev.outrider.store.s3;

import static dev.outrider.store.Stores.failsAs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.Stores;
import dev.outrider.testkit.ScriptedServer;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class S3FailuresTest extends S3Fixture {
  @ParameterizedTest
  @CsvSource({
    "404, NoSuchKey, NOT_FOUND",
    "404, NoSuchBucket, REFUSED",
    "403, AccessDenied, REFUSED",
    "403, SignatureDoesNotMatch, REFUSED",
    "403, InvalidAccessKeyId, REFUSED",
    "403, InvalidObjectState, REFUSED",
    "400, KMS.DisabledException, REFUSED",
    "501, NotImplemented, REFUSED",
    "400, ExpiredToken, UNAVAILABLE",
    "400, TokenRefreshRequired, UNAVAILABLE",
    "403, RequestTimeTooSkewed, UNAVAILABLE",
    "400, RequestTimeout, UNAVAILABLE",
    "400, BadDigest, UNAVAILABLE",
    "400, ThrottlingException, THROTTLED",
    "400, KMS.ThrottlingException, THROTTLED",
    "503, SlowDown, THROTTLED",
    "416, InvalidRange, WRONG_SIZE"
  })
  void sortsEachErrorByWhatToDo(int status, String code, Kind kind) {
    server.always(error(status, code));
    assertThat(failsAs(kind, Stores.read(store, "key", 0, 1)))
        .startsWith("key: ")
        .contains(code)
        .doesNotContain("hunter2");
    failsAs(kind, store.writer().put("key", Stores.whole(new byte[1])));
  }

  @Test
  void aDeleteSucceedsIfTheObjectIsGoneButNotIfTheBucketIs() {
    server.always(error(404, "NoSuchKey"));
    store.writer().delete("key").join();
    server.always(error(404, "NoSuchBucket"));
    failsAs(Kind.REFUSED, store.writer().delete("key"));
  }

  @Test
  void theNextAttemptIsSignedWithTheStoresClock() {
    ZonedDateTime theirs = ZonedDateTime.of(2040, 6, 15, 12, 0, 0, 0, ZoneOffset.UTC);
    server.always(
        error(
            403,
            "RequestTimeTooSkewed",
            "Date: " + DateTimeFormatter.RFC_1123_DATE_TIME.format(theirs)));
    failsAs(Kind.UNAVAILABLE, store.readAll("key", 1));
    failsAs(Kind.UNAVAILABLE, store.readAll("key", 1));
    assertThat(lastHeader("X-Amz-Date")).startsWith("20400615");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<ListAllMyBucketsResult><Buckets/></ListAllMyBucketsResult>",
        "<ListBucketResult><Name>bucket</Name><IsTruncated>true</IsTruncated></ListBucketResult>",
        "<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>a</Key></Cont",
        "<ListBucketResult><IsTruncated>false</IsTruncated><Contents/></ListBucketResult>"
      })
  void whatIsNotAWholeListingIsNoListing(String body) {
    server.always(ScriptedServer.answer(200, body));
    assertThat(failsAs(Kind.UNAVAILABLE, store.list("", "", null))).contains(S3Failures.NOT_S3);
  }
}
