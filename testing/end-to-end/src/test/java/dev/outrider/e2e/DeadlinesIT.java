package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class DeadlinesIT extends RunningSidecar {
  @Test
  void oneReadersDeadlineDoesNotEndAnothersRead() throws Exception {
    SyntheticSegment segment =
        new SyntheticSegment(LOG, 0, 0).append(3, 1, 5000).writeTo(bucket.folder());
    URI log = sidecar.dataUrl().resolve("/v1/logs/" + LOG + "/segments/" + segment.name() + "/log");
    CountDownLatch release = new CountDownLatch(1);
    model.faults(request -> request.gets(".log") ? new S3Fault.Hold(release) : S3Fault.NONE);
    FutureTask<HttpResponse<byte[]>> patient =
        new FutureTask<>(() -> Http.get(log, "Range", "bytes=7-99"));
    new Thread(patient).start();
    Await.until("it waits", () -> !model.requests(request -> request.gets(".log")).isEmpty());

    HttpResponse<byte[]> hurried =
        Http.get(log, "Range", "bytes=7-99", "Outrider-Deadline-Ms", "50");
    assertThat(hurried.statusCode()).isEqualTo(503);
    assertThat(new JsonObject(Buffer.buffer(hurried.body())).getString("reason")).isEqualTo("slow");
    assertThat(patient.isDone()).isFalse();
    release.countDown();
    assertThat(patient.get().body()).isEqualTo(Arrays.copyOfRange(segment.bytes(), 7, 100));
  }
}
