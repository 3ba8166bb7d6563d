package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.store.Part;
import dev.outrider.store.Store;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.SyntheticSegment;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code verify} lists beside its findings. {@code CommandsIT} asks a real cluster. */
class LeftoversTest {
  private static final String TOPIC = "p/t-" + "A".repeat(22);
  @TempDir static Path root;
  @AutoClose static EmbeddedS3 s3;
  @TempDir Path folder;
  private Bucket bucket;
  private Map<String, String> settings;

  private record Result(int status, String out, String err) {
    JsonObject json() {
      assertThat(status).as(err).isZero();
      return new JsonObject(out);
    }

    List<JsonObject> leftovers() {
      return json().getJsonArray("leftovers").stream().map(JsonObject.class::cast).toList();
    }
  }

  @BeforeAll
  static void startS3() {
    s3 = new EmbeddedS3(root);
  }

  @BeforeEach
  void tierASegment() throws IOException {
    bucket = s3.newBucket();
    settings = bucket.sidecarSettings();
    tier(TOPIC + "/0", 0);
  }

  private SyntheticSegment tier(String log, long start) throws IOException {
    return new SyntheticSegment(log, start, 0).append(1, 1, 10).writeTo(bucket.folder());
  }

  private void useTheFolderAsStore() {
    settings = Map.of("store.type", "filesystem", "filesystem.root", bucket.folder().toString());
  }

  private Path write(String key, int bytes) throws IOException {
    Path file = bucket.folder().resolve(key);
    Files.createDirectories(file.getParent());
    return Files.write(file, new byte[bytes]);
  }

  private void abandonUpload(String key, int bytes) {
    try (Store store = Settings.load(new Sources(null, null, Map.of(), settings)).store().open()) {
      Part part = new Part(1, 0, List.of(ByteBuffer.allocate(bytes)));
      store.writer().begin(key).join().send(part).join();
    }
  }

  private Result verify(String... words) {
    List<String> arguments = new ArrayList<>(List.of("verify", "--set=store.prefix=p/"));
    arguments.addAll(List.of(words));
    settings.forEach((name, value) -> arguments.add("--set=" + name + "=" + value));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.commandLine(new Console(out, false, new PrintStream(err, true, UTF_8), false))
            .execute(arguments.toArray(String[]::new));
    return new Result(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  @Test
  void listsEachKindWithItsBytesAndAgeAndDeletesNothing() throws IOException {
    SyntheticSegment unfinished = tier(TOPIC + "/0", 1);
    Files.delete(bucket.folder().resolve(unfinished.key(".rsm-manifest")));
    Files.setLastModifiedTime(
        write("p/notes.txt", 2048), FileTime.from(Instant.now().minus(Duration.ofHours(80))));
    write("outside.txt", 1);
    abandonUpload(TOPIC + "/0/big.log", 700);
    abandonUpload("outside.log", 1);
    List<String> before = Folders.files(bucket.folder());
    long logBytes = unfinished.bytes().length;
    long indexBytes = unfinished.objects().get(unfinished.key(".indexes")).length;

    Result result = verify("--json");
    assertThat(result.leftovers())
        .extracting(
            it -> it.getString("kind"), it -> it.getString("key"), it -> it.getLong("bytes"))
        .containsExactly(
            tuple("stray", "p/notes.txt", 2048L),
            tuple("no-manifest", unfinished.key(".log"), logBytes),
            tuple("no-manifest", unfinished.key(".indexes"), indexBytes),
            tuple("upload", TOPIC + "/0/big.log", 700L));
    assertThat(Duration.ofSeconds(result.leftovers().get(0).getLong("ageSeconds"))).hasDays(3);
    assertThat(result.leftovers().get(3).getString("uploadId")).isNotEmpty();
    assertThat(result.json().getLong("leftoverBytes")).isEqualTo(2748 + logBytes + indexBytes);
    assertThat(List.of("readable", "uploadsChecked", "topicsChecked"))
        .map(result.json()::getBoolean)
        .containsExactly(true, true, false);
    assertThat(verify().out())
        .contains("stray: p/notes.txt: 2.0KiB, 3d old: ", "stray 1 (2.0KiB), upload 1 (700B).");
    assertThat(Folders.files(bucket.folder())).isEqualTo(before);
  }

  @Test
  void aTopicLimitsTheSearchToItsOwnFolders() throws IOException {
    useTheFolderAsStore();
    write(TOPIC + "/0/line\nend", 1);
    write("p/t-2-" + "A".repeat(22) + "/0/copy", 1);
    abandonUpload(TOPIC + "/1/big.log", 5);
    abandonUpload("p/t-other/big.log", 5);
    assertThat(verify("t").out().lines())
        .satisfiesExactly(
            line -> assertThat(line).startsWith("stray: " + TOPIC + "/0/line\\nend: 1B"),
            line -> assertThat(line).startsWith("upload: " + TOPIC + "/1/.outrider-uploads/"),
            line -> assertThat(line).startsWith("Leftovers: stray 1 (1B), upload 1 (5B)."),
            line -> assertThat(line).startsWith("Partitions: 1."));
  }

  @Test
  void aSegmentThatSpansTwoPagesOfTheListingIsWhole() throws IOException {
    useTheFolderAsStore();
    for (int i = 0; i < 998; i++) {
      write("p/a/" + i, 0);
    }
    abandonUpload("p/z/big.log", 5);
    assertThat(verify("--json").leftovers())
        .extracting(it -> it.getString("kind"))
        .hasSize(999)
        .containsOnly("stray", "upload")
        .endsWith("upload");
  }

  @Test
  void segmentsUnderAnotherPrefixAreNoLeftovers() throws IOException {
    tier("p/other/t-" + "B".repeat(22) + "/0", 0);
    assertThat(verify().out())
        .contains("notice: 3 objects belong to segments under other prefixes, such as \"p/other/\"")
        .contains("No leftovers were found.");
  }

  @Test
  void aMissingRightToListUploadsOrTheirPartsIsANotice() throws IOException {
    abandonUpload("p/a", 1);
    abandonUpload("p/b", 1);
    try (S3Model model = new S3Model(s3)) {
      settings = bucket.behind(model).sidecarSettings();
      S3Fault denied = new S3Fault.Refuse(403, "AccessDenied");
      model.faults(request -> request.query().contains("uploads") ? denied : S3Fault.NONE);
      JsonObject unlisted = verify("--json").json();
      assertThat(unlisted.getBoolean("uploadsChecked")).isFalse();
      assertThat(unlisted.getJsonArray("notices").getString(0))
          .contains("uploads could not be listed", "s3:ListBucketMultipartUploads");
      model.faults(request -> request.query().contains("uploadId") ? denied : S3Fault.NONE);
      Result unmeasured = verify();
      assertThat(unmeasured.out())
          .contains("upload: p/a: size unknown", "upload: p/b: size unknown")
          .containsOnlyOnce("s3:ListMultipartUploadParts");
      assertThat(unmeasured.status()).isZero();
    }
  }

  @Test
  void aListingOfUploadsThatGoesRoundInCirclesEnds() throws IOException {
    try (ScriptedServer server = new ScriptedServer()) {
      server.script(
          request ->
              ScriptedServer.answer(
                  200,
                  request.target().contains("uploads")
                      ? "<ListMultipartUploadsResult><Bucket>b</Bucket><IsTruncated>true</IsTruncated><NextKeyMarker>p/a</NextKeyMarker></ListMultipartUploadsResult>"
                      : "<ListBucketResult><Name>b</Name></ListBucketResult>"));
      settings = new Bucket("bucket", folder, server.endpoint()).sidecarSettings();
      assertThat(verify("--allow-empty").out()).contains("notice: ", "does not advance");
    }
  }

  private String clientFile(String text) throws IOException {
    return "--command-config=" + Files.writeString(folder.resolve("client.properties"), text);
  }

  @Test
  void aClusterThatDoesNotAnswerIsAnErrorAndNoTopicLooksDeleted() throws IOException {
    try (Socket notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String address = "127.0.0.1:" + notListening.getLocalPort();
      Result result =
          verify(
              "--bootstrap-server=" + address,
              clientFile("request.timeout.ms=100\ndefault.api.timeout.ms=100\n"));
      assertThat(result.err()).contains(address + " has not answered").hasLineCount(1);
      assertThat(result.out()).isEmpty();
      assertThat(result.status()).isOne();
    }
  }

  @ParameterizedTest
  @CsvSource({"15030300020250, wants TLS", "485454502f312e31, does not answer as a Kafka broker"})
  void aListenerOfAnotherProtocolIsNamedAsSuch(String answer, String message) throws Exception {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<Integer> served =
          new FutureTask<>(
              () -> {
                try (Socket client = listener.accept()) {
                  int asked = client.getInputStream().readNBytes(14).length;
                  client.getOutputStream().write(HexFormat.of().parseHex(answer));
                  return asked;
                }
              });
      new Thread(served).start();
      Result result = verify("--bootstrap-server=127.0.0.1:" + listener.getLocalPort());
      assertThat(result.err()).contains(message).hasLineCount(1);
      assertThat(result.status()).isOne();
      assertThat(served.get()).isEqualTo(14);
    }
  }

  @Test
  void wrongClientSettingsAreWrongUsageAndQuoteNoPassword() throws IOException {
    try (Socket notListening = new Socket()) {
      notListening.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String server = "--bootstrap-server=127.0.0.1:" + notListening.getLocalPort();
      Map.of(
              "needs --bootstrap-server",
              verify(clientFile("")),
              "which does not exist",
              verify(server, "--command-config=" + folder.resolve("absent")),
              "Invalid url",
              verify("--bootstrap-server=127.0.0.1"),
              "Invalid value TLS for",
              verify(server, clientFile("security.protocol=TLS\r\n")),
              "byte-order mark",
              verify(server, clientFile("\uFEFFsecurity.protocol=SSL\r\n")),
              "sasl.jaas.config is malformed",
              verify(
                  server,
                  clientFile(
                      "security.protocol=SASL_PLAINTEXT\nsasl.jaas.config=M required password=my hunter2;")))
          .forEach(
              (message, result) -> {
                assertThat(result.err())
                    .contains(message)
                    .doesNotContain("hunter2")
                    .hasLineCount(1);
                assertThat(result.status()).as(message).isEqualTo(2);
              });
    }
  }
}
