package dev.outrider.e2e;

import static dev.outrider.testkit.ScriptedServer.answer;
import static dev.outrider.testkit.ScriptedServer.endless;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.ScriptedServer;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sidecar with the launcher's limits on memory, which ends if it runs out, and a bad store. */
@Tag("slow")
class EndlessAnswersIT {
  @Test
  void theSidecarOutlastsAnswersThatNeverEnd(@TempDir Path folder) throws Exception {
    ExecutorService readers = Executors.newFixedThreadPool(32);
    try (ScriptedServer store = new ScriptedServer();
        ForkedSidecar sidecar =
            new ForkedSidecar(
                folder, new Bucket("bucket", folder, store.endpoint()).sidecarSettings())) {
      List<Callable<HttpResponse<byte[]>>> fetches = new ArrayList<>();
      for (int partition = 0; partition < 32; partition++) {
        URI url =
            sidecar
                .dataUrl()
                .resolve("/v1/logs/t-AAAAAAAAAAAAAAAAAAAAAQ/" + partition + "/fetch?offset=0");
        fetches.add(() -> Http.get(url, "Outrider-Deadline-Ms", "4000"));
      }
      for (ScriptedServer.Answer bad :
          List.of(
              endless(500, "<Error><Message>", "more "),
              endless(200, "<ListBucketResult>", "<Contents/>"),
              answer(200, "<ListBucketResult>" + "<a/>".repeat(1_000_000) + "</ListBucketResult>"),
              answer(200, "<html><body>Sign in</body></html>"))) {
        store.always(bad);
        for (Future<HttpResponse<byte[]>> fetch : readers.invokeAll(fetches)) {
          assertThat(fetch.get().body()).asString(UTF_8).contains("store_unavailable");
        }
      }
      assertThat(sidecar.process().isAlive()).isTrue();
    } finally {
      readers.shutdown();
    }
  }
}
