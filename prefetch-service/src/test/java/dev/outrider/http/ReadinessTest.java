package dev.outrider.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.probe.TestSegments;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Await;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Fault;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadinessTest extends SidecarFixture {
  @TempDir Path folder;

  /** Returns the status and the text of the first answer after a probe. */
  private String readinessWith(Map<String, String> more) throws Exception {
    Map<String, String> settings = bucket.sidecarSettings();
    settings.putAll(more);
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings)));
    Await.until("it has probed", () -> !readiness().contains("has not answered yet"));
    return readiness();
  }

  private String readiness() {
    Answer answer = admin("/readyz");
    return answer.status() + " " + new String(answer.body(), UTF_8);
  }

  @Test
  void aSidecarThatCanListButNotGetIsNotReadyUntilItCan() throws Exception {
    tier(3, 1);
    model.faults(it -> it.isList() ? S3Fault.NONE : new S3Fault.Refuse(403, "AccessDenied"));
    assertThat(readinessWith(Map.of())).startsWith("503 ").contains("AccessDenied");
    model.faults(it -> S3Fault.NONE);
    Await.until("it is ready", () -> readiness().equals("200 ready\n"));
  }

  @Test
  void aSidecarWithTheWrongKeyIsNotReady() throws Exception {
    TestSegments.encrypted(bucket.folder(), 0, "k", TestSegments.keys(folder, "right"));
    Path wrong = TestSegments.keys(folder, "other").privateKey();
    assertThat(readinessWith(Map.of("encryption.private.keys", "k=" + wrong)))
        .startsWith("503 the private key \"k\" does not open");
  }

  @Test
  void anEmptyPrefixIsReadyWithANoticeOfWhereSegmentsAre() throws Exception {
    TestSegments.plain(bucket.folder(), "a/", 0);
    assertThat(readinessWith(Map.of("store.prefix", "b/")))
        .startsWith("200 ready\n")
        .contains("no segment under the prefix \"b/\"", "some under \"a/\"");
  }

  @Test
  void damagedAndHalfDeletedSegmentsBesideASoundOneAreOnlyANotice() throws Exception {
    KeyFiles keys = TestSegments.keys(folder, "right");
    Path files = bucket.folder();
    Files.delete(files.resolve(TestSegments.plain(files, "", 0).key(".log")));
    Files.writeString(files.resolve(TestSegments.plain(files, "", 1).key(".rsm-manifest")), "{");
    TestSegments.encrypted(files, 2, "garbled", keys);
    TestSegments.encrypted(files, 3, "k", keys);
    assertThat(readinessWith(Map.of("encryption.private.keys", "k=" + keys.privateKey())))
        .startsWith("200 ready\n")
        .contains("outrider verify", "\"garbled\"");
  }

  @Test
  void theOnlySegmentMayBeDamaged() throws Exception {
    Files.writeString(bucket.folder().resolve(tier(1, 1).get(0).key(".rsm-manifest")), "{");
    assertThat(readinessWith(Map.of())).startsWith("200 ready\n").contains("not valid JSON");
  }
}
