package dev.outrider.store.s3;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.testkit.ScriptedServer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ListedUpload;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.testkit.ScriptedServer;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class MultipartUploadsTest extends S3Fixture {
  private static final String UPLOAD =
      "<Upload><Key>p/a b</Key><UploadId>u1</UploadId><Initiated>2026-03-01T12:00:00.000Z</Initiated></Upload>";

  private static ScriptedServer.Answer uploads(String content) {
    return answer(
        200,
        "<ListMultipartUploadsResult><Bucket>bucket</Bucket>"
            + content
            + "</ListMultipartUploadsResult>");
  }

  private static ScriptedServer.Answer part(int number, boolean more) {
    return answer(
        200,
        "<ListPartsResult><UploadId>u1</UploadId><IsTruncated>%s</IsTruncated><NextPartNumberMarker>%d</NextPartNumberMarker><Part><PartNumber>%d</PartNumber><Size>3000000000</Size></Part></ListPartsResult>"
            .formatted(more, number, number));
  }

  private ListedUpload upload() {
    server.always(uploads(UPLOAD));
    return store.listUploads("p/", null).join().uploads().get(0);
  }

  @Test
  void goesOnAfterBothMarkers() {
    server.always(
        uploads(
            "<IsTruncated>true</IsTruncated><NextKeyMarker>p/a b</NextKeyMarker><NextUploadIdMarker>u1</NextUploadIdMarker>"
                + UPLOAD));
    ListedUpload.Page first = store.listUploads("p/", null).join();
    assertThat(first.uploads().get(0))
        .extracting(ListedUpload::key, ListedUpload::id, ListedUpload::since)
        .containsExactly("p/a b", "u1", Instant.parse("2026-03-01T12:00:00Z"));
    server.always(uploads(""));
    assertThat(store.listUploads("p/", first.nextToken()).join().nextToken()).isNull();
    assertThat(server.received().get(1).target())
        .contains("prefix=p%2F", "key-marker=p%2Fa%20b", "upload-id-marker=u1");
  }

  @Test
  void addsUpEveryPageOfPartsUnlessTheyRepeat() {
    ListedUpload upload = upload();
    server.script(
        it -> it.target().contains("part-number-marker=1") ? part(2, false) : part(1, true));
    assertThat(upload.sizeBytes().get().join()).isEqualTo(6_000_000_000L);
    server.always(part(1, true));
    failsAs(Kind.UNAVAILABLE, upload.sizeBytes().get());
  }

  @Test
  void anUploadThatHasEndedIsNotFound() {
    ListedUpload upload = upload();
    server.always(error(404, "NoSuchUpload"));
    failsAs(Kind.NOT_FOUND, upload.sizeBytes().get());
  }

  @Test
  void aListingOfObjectsIsNotTakenForOneWithoutUploads() {
    server.always(
        answer(
            200,
            "<ListBucketResult><Name>bucket</Name><IsTruncated>false</IsTruncated></ListBucketResult>"));
    failsAs(Kind.UNAVAILABLE, store.listUploads("", null));
  }
}
