package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.config.Settings;
import dev.outrider.config.Sources;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.BucketLayout;
import dev.outrider.probe.TestSegments;
import dev.outrider.sidecar.Sidecar;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.KeyFiles;
import dev.outrider.testkit.S3Fault;
import dev.outrider.testkit.S3Model;
import dev.outrider.testkit.S3Request;
import dev.outrider.testkit.ScriptedServer;
import dev.outrider.testkit.Token;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckTest {
  private static final String TOKEN = "0123456789abcdef-token";

  private static final String CLASS_PATH = "remote.log.storage.manager.class.path";

  @TempDir static Path root;
  @TempDir static Path keys;
  @AutoClose static EmbeddedS3 s3;
  static KeyFiles rightKey;
  static KeyFiles otherKey;

  @TempDir Path folder;
  @AutoClose S3Model model;
  private Sidecar sidecar;
  private Bucket bucket;
  private Map<String, String> broker;
  private final Map<String, String> kafka = new HashMap<>(ForkedBroker.tieringSettings());

  @BeforeAll
  static void startS3() throws Exception {
    s3 = new EmbeddedS3(root);
    rightKey = TestSegments.keys(keys, "right");
    otherKey = TestSegments.keys(keys, "other");
  }

  @BeforeEach
  void createBucket() throws IOException {
    model = new S3Model(s3);
    bucket = s3.newBucket().behind(model);
    broker = bucket.pluginSettings();
    // The plugin is built after this module, and only the names of its classes are looked at.
    jar("plugin/a.jar", kafka.get("remote.log.storage.manager.class.name"));
    jar("plugin/b.jar", ReadEngine.class.getName());
    kafka.put(CLASS_PATH, folder + "/plugin/*");
  }

  private void jar(String name, String className) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(folder.resolve(name)))) {
      jar.putNextEntry(new JarEntry(className.replace('.', '/') + ".class"));
    }
  }

  @AfterEach
  void stopSidecar() {
    if (sidecar != null) {
      sidecar.close();
    }
  }

  private Ran withBrokerFile(String line) throws IOException {
    Path file =
        Files.write(
            folder.resolve("server.properties"),
            Stream.concat(
                    kafka.entrySet().stream().map(Object::toString),
                    broker.entrySet().stream().map(setting -> "rsm.config." + setting))
                .toList());
    return Ran.run(List.of((line + " --broker-config " + file).split(" ")));
  }

  private static Ran checkWith(Map<String, String> settings) {
    return Ran.run("check", settings);
  }

  /** Starts a sidecar, tells the broker of it, and returns the settings with which it runs. */
  private Map<String, String> startSidecar(Map<String, String> more) {
    Map<String, String> settings = bucket.sidecarSettings();
    settings.putAll(more);
    sidecar = Sidecar.start(Settings.load(new Sources(null, null, Map.of(), settings)));
    sidecar.awaitVerdict();
    broker.put("sidecar.url", sidecar.dataUrl().toString());
    settings.put("http.port", Integer.toString(Math.max(0, sidecar.dataUrl().getPort())));
    return settings;
  }

  private void refuse(Predicate<S3Request> match) {
    model.faults(it -> match.test(it) ? new S3Fault.Refuse(403, "AccessDenied") : S3Fault.NONE);
  }

  @Test
  void logsInAtTheKafkaPort() throws Exception {
    TestSegments.encrypted(bucket.folder(), 0, "k", rightKey);
    Map<String, String> port = new HashMap<>(bucket.sidecarSettings());
    port.putAll(
        Map.of(
            "kafka.port",
            "0",
            "kafka.state.path",
            folder + "/state",
            "encryption.private.keys",
            "k=" + rightKey.privateKey()));
    assertThat(checkWith(port).out())
        .containsPattern("skipped +kafka +the Kafka port has not been");

    Map<String, String> settings = startSidecar(port);
    String address = sidecar.kafka().address();
    assertThat(checkWith(settings).out())
        .containsPattern(
            "ok +kafka +logged in at " + address + ", where the number of topics is 1");

    Path file = sidecar.kafka().clientFiles().java();
    String written = Files.readString(file);
    Files.writeString(file, written.replace("password\\=\"", "password\\=\"wrong"));
    Ran refused = checkWith(settings);
    assertThat(refused.out())
        .containsPattern("failed +kafka .* refuses the password")
        .doesNotContain("wrong");
    assertThat(refused.status()).isOne();

    try (Socket unused = new Socket()) {
      unused.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String absent = "127.0.0.1:" + unused.getLocalPort();
      Files.writeString(file, written + "bootstrap.servers=" + address + "," + absent);
      assertThat(checkWith(settings).out())
          .containsPattern("failed +kafka +nothing listens at " + absent);
    }
  }

  @Test
  void passesEveryStepOnTheBrokersFileAndWritesNothing() throws Exception {
    TestSegments.encrypted(bucket.folder(), 0, "k", rightKey);
    broker.putAll(rightKey.pluginSettings("k"));
    startSidecar(Map.of("encryption.private.keys", "k=" + rightKey.privateKey()));
    Ran result = withBrokerFile("check");
    assertThat(result.out().lines().map(line -> line.replaceAll("(\\w+) +(\\w+).*", "$1 $2")))
        .containsExactly(
            "ok settings",
            "ok broker",
            "ok credentials",
            "ok list",
            "ok get",
            "ok keys",
            "ok sidecar");
    assertThat(result.status()).isZero();
    assertThat(model.requests(request -> !request.method().equals("GET"))).isEmpty();
    assertThat(withBrokerFile("cat t 0").out()).as("the keys open records too").hasLineCount(10);
  }

  @Test
  void wrongSettingsAreAFailedStepInJsonToo() throws Exception {
    broker.put("key.prefx", "a/");
    Ran result = withBrokerFile("check --json");
    JsonObject report = new JsonObject(result.out());
    assertThat(report.getBoolean("passed")).isFalse();
    assertThat(
            report.getJsonArray("steps").stream().map(it -> ((JsonObject) it).getString("status")))
        .containsExactly(
            "failed", "skipped", "skipped", "skipped", "skipped", "skipped", "skipped");
    JsonObject settings = report.getJsonArray("steps").getJsonObject(0);
    assertThat(settings.getString("detail")).contains("did you mean key.prefix?");
    assertThat(settings.getString("remedy")).isNotBlank();
    assertThat(result.status()).isOne();
  }

  @Test
  void takesTheBrokersCredentialsAndShowsNone() throws Exception {
    bucket = s3.newBucket();
    broker = bucket.pluginSettings();
    Path file = folder.resolve("credentials");
    broker.put("storage.aws.credentials.file", file.toString());
    Files.writeString(file, "aws.access.key.id=" + EmbeddedS3.KEY + "\naws.secret.access.key=hush");
    Ran result = withBrokerFile("check");
    assertThat(result.step("credentials")).startsWith("failed").contains("credentials are wrong");
    assertThat(result.out() + result.err()).doesNotContain("hush");
    assertThat(result.status()).isOne();
  }

  @ParameterizedTest
  @CsvSource({"'', list", ".rsm-manifest, get", ".log, get"})
  void namesTheRightThatIsMissing(String suffix, String step) throws Exception {
    TestSegments.plain(bucket.folder(), "", 0);
    refuse(request -> suffix.isEmpty() ? request.isList() : request.gets(suffix));
    Ran result = withBrokerFile("check");
    assertThat(result.step(step)).startsWith("failed").contains("AccessDenied", "credentials may");
    assertThat(result.status()).isOne();
  }

  @Test
  void failsOnAMissingOrWrongKeyUntilTheSidecarsOwnReplacesIt() throws Exception {
    TestSegments.encrypted(bucket.folder(), 0, "k", rightKey);
    assertThat(withBrokerFile("check").step("keys")).startsWith("failed").contains("\"k\"");
    broker.putAll(otherKey.pluginSettings("k"));
    Ran wrong = withBrokerFile("check");
    assertThat(wrong.step("keys")).startsWith("failed").contains("does not open");
    assertThat(wrong.status()).isOne();
    broker.put("encryption.key.pairs.k.private.key.file", "/only/in/the/broker.key");
    assertThat(
            withBrokerFile("check --set=encryption.private.keys=k=" + rightKey.privateKey())
                .step("keys"))
        .startsWith("ok");
  }

  @Test
  void findsThatTheNewerOfTwoKeysIsMissing() throws Exception {
    broker.putAll(rightKey.pluginSettings("old"));
    for (int i = 0; i < 12; i++) {
      TestSegments.encrypted(
          bucket.folder(), i, i < 8 ? "old" : "new", i < 8 ? rightKey : otherKey);
    }
    assertThat(withBrokerFile("check").step("keys")).startsWith("failed").contains("\"new\"");
  }

  @Test
  void aMistypedPrefixIsANoticeToCheckAndLsButFailsVerify() throws Exception {
    TestSegments.plain(bucket.folder(), "tiered/", 0);
    broker.put("key.prefix", "teired/");
    String hint = "under the prefix \"teired/\", but there are some under \"tiered/\"";
    Ran check = withBrokerFile("check");
    assertThat(check.step("list")).startsWith("notice").contains(hint);
    assertThat(List.of(check.step("get"), check.step("keys"), check.step("sidecar")))
        .allMatch(line -> line.startsWith("skipped"));
    assertThat(check.status()).isZero();
    assertThat(withBrokerFile("ls").err()).contains(hint);
    Ran verify = withBrokerFile("verify");
    assertThat(verify.err()).contains(hint);
    assertThat(verify.status()).isOne();
  }

  @Test
  void writesAnObjectThatIsNoSegmentAndRemovesIt() throws Exception {
    broker.put("key.prefix", "p/");
    Ran result = withBrokerFile("check --write");
    assertThat(List.of(result.step("write"), result.step("delete")))
        .allMatch(line -> line.startsWith("ok"));
    assertThat(model.requests(request -> request.method().equals("PUT")))
        .hasSize(3)
        .allMatch(put -> put.key().startsWith("p/") && BucketLayout.prefixOf(put.key()) == null);
    assertThat(Folders.files(bucket.folder())).isEmpty();
  }

  @Test
  void aWriteThatCannotBeReadIsStillRemovedAndOneThatCannotBeRemovedIsNamed() throws Exception {
    refuse(request -> request.gets(""));
    assertThat(withBrokerFile("check --write").step("write")).startsWith("failed");
    assertThat(Folders.files(bucket.folder())).isEmpty();
    refuse(request -> request.method().equals("DELETE"));
    Ran result = withBrokerFile("check --write");
    assertThat(result.step("delete")).startsWith("failed");
    assertThat(Folders.files(bucket.folder()))
        .filteredOn(file -> file.startsWith("outrider-check."))
        .singleElement()
        .satisfies(
            file -> assertThat(result.step("delete")).contains("remove " + file + " by hand"));
    assertThat(result.status()).isOne();
  }

  @Test
  void aSidecarMustAgreeOnThePrefixAndTheToken() throws Exception {
    Path token = Files.writeString(folder.resolve("token"), TOKEN);
    startSidecar(Map.of("store.prefix", "a b/", "http.token.file", token.toString()));
    assertThat(withBrokerFile("check").step("sidecar"))
        .startsWith("failed")
        .contains("refuses the token");
    broker.remove("sidecar.token.file");
    assertThat(withBrokerFile("check").step("sidecar"))
        .startsWith("failed")
        .contains("Change that line to rsm.config.sidecar.url=unix://");
    broker.put("sidecar.token.file", token.toString());
    broker.put("key.prefix", "b/");
    Ran result = withBrokerFile("check");
    assertThat(result.step("sidecar")).startsWith("failed").contains("\"a b/\"", "\"b/\"");
    assertThat(result.out()).doesNotContain(TOKEN);
    assertThat(result.status()).isOne();
    broker.put("key.prefix", "a b/");
    assertThat(withBrokerFile("check").step("sidecar")).startsWith("ok");
    broker.put("sidecar.url", sidecar.adminUrl().toString());
    assertThat(withBrokerFile("check").step("sidecar")).contains("not as a sidecar's data port");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aSidecarThatIsNotRunningFailsOnlyIfTheBrokerNamesIt(boolean onSocket) throws Exception {
    Map<String, String> own =
        startSidecar(onSocket ? Map.of("http.socket", folder + "/data.sock") : Map.of());
    assertThat(checkWith(own).step("sidecar")).startsWith("ok");
    assertThat(withBrokerFile("check").step("sidecar")).startsWith("ok");
    sidecar.close();
    sidecar = null;
    assertThat(checkWith(own).step("sidecar")).startsWith("skipped");
    assertThat(withBrokerFile("check").step("sidecar"))
        .startsWith("failed sidecar nothing listens");
  }

  @Test
  void asksOverMutualTls() throws Exception {
    KeyFiles server = KeyFiles.certificate(folder, "server");
    KeyFiles client = KeyFiles.certificate(folder, "client");
    Map<String, String> tls = new HashMap<>();
    tls.put("http.tls.certificate.file", server.publicPart().toString());
    tls.put("http.tls.key.file", server.privateKey().toString());
    assertThat(checkWith(startSidecar(tls)).step("sidecar")).startsWith("ok sidecar https:");
    sidecar.close();
    tls.put("http.tls.client.ca.file", client.publicPart().toString());
    assertThat(checkWith(startSidecar(tls)).step("sidecar")).contains("skipped", "--broker-config");
    broker.put("sidecar.tls.ca.file", server.publicPart().toString());
    assertThat(withBrokerFile("check").step("sidecar")).startsWith("failed");
    broker.put("sidecar.tls.certificate.file", client.publicPart().toString());
    broker.put("sidecar.tls.key.file", client.privateKey().toString());
    assertThat(withBrokerFile("check").step("sidecar")).startsWith("ok");
  }

  @Test
  void anotherServerFailsAndIsNotToldTheToken() throws Exception {
    try (ScriptedServer server = new ScriptedServer()) {
      broker.put("sidecar.url", server.endpoint().toString());
      server.always(ScriptedServer.answer(200, "<html>Welcome</html>"));
      assertThat(withBrokerFile("check").step("sidecar")).startsWith("failed");
      server.always(ScriptedServer.endless(200, "{", "\"a\":1,"));
      assertThat(withBrokerFile("check").step("sidecar")).contains("failed", "status 200");
      assertThat(server.received())
          .isNotEmpty()
          .noneMatch(it -> it.headers().toString().contains(Token.VALUE));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          remote.log.storage.system.enable           |                 | nothing is tiered
          remote.log.storage.system.enable           | "true"          | has quotes
          remote.log.storage.manager.class.name      |                 | is not set
          remote.log.storage.manager.class.name      | dev.outrider.X  | no such class
          remote.log.storage.manager.class.name      | com.example.X   | no such class
          remote.log.storage.manager.class.path      |                 | clash
          remote.log.storage.manager.class.path      | ~/absent/*      | does not find
          remote.log.storage.manager.class.path      | ~/plugin        | does not find
          remote.log.storage.manager.class.path      | ~/plugin/*.jar  | does not find
          remote.log.storage.manager.class.path      | ~/plugin/a.jar  | does not find
          remote.log.metadata.manager.listener.name  |                 | one of [PLAINTEXT]
          remote.log.metadata.manager.listener.name  | INTERNAL        | none of the broker's
          listeners                                  | SSL://:1, B://:2 | one of [SSL, B]
          advertised.listeners                       | SSL://h:1       | one of [SSL]
          controller.listener.names                  | PLAINTEXT       | none of the broker's
          """)
  void failsOnAFileWithWhichTheBrokerCannotTier(String name, String value, String words)
      throws Exception {
    kafka.compute(name, (key, old) -> value == null ? null : value.replace("~", folder.toString()));
    Ran result = withBrokerFile("check");
    assertThat(result.step("broker")).startsWith("failed").contains(words);
    assertThat(result.status()).isOne();
  }

  @Test
  void takesAnotherPluginThatIsThereButNotTwoCopiesOfOurs() throws Exception {
    kafka.put("remote.log.metadata.manager.listener.name", "plaintext");
    jar("plugin/older.jar", kafka.get("remote.log.storage.manager.class.name"));
    assertThat(withBrokerFile("check").step("broker"))
        .startsWith("failed")
        .contains("more than once");

    kafka.put("remote.log.storage.manager.class.name", "com.example.Other");
    jar("plugin/other.jar", "com.example.Other");
    assertThat(withBrokerFile("check").step("broker"))
        .startsWith("notice")
        .contains("another plugin");
  }

  @Test
  void failsOnAPublicKeyThatIsMissingOrAnothers() throws Exception {
    broker.putAll(rightKey.pluginSettings("k"));
    String name = "encryption.key.pairs.k.public.key.file";
    broker.put(name, otherKey.publicPart().toString());
    assertThat(withBrokerFile("check").step("broker"))
        .startsWith("failed")
        .contains("does not belong");
    broker.remove(name);
    assertThat(withBrokerFile("check").step("broker"))
        .startsWith("failed")
        .contains(name + " is not set");
  }

  @Test
  void failsOnARunningSidecarThatLacksAKeyOrIsNotReady() throws Exception {
    broker.putAll(rightKey.pluginSettings("k"));
    for (String itsKeys : List.of("", "k=" + otherKey.privateKey())) {
      startSidecar(Map.of("encryption.private.keys", itsKeys));
      assertThat(withBrokerFile("check").step("sidecar"))
          .startsWith("failed")
          .contains("private key k");
      sidecar.close();
    }
    try (S3Model denying = new S3Model(s3)) {
      denying.faults(request -> new S3Fault.Refuse(403, "AccessDenied"));
      startSidecar(
          Map.of(
              "encryption.private.keys",
              "k=" + rightKey.privateKey(),
              "s3.endpoint",
              denying.endpoint().toString()));
      assertThat(withBrokerFile("check").step("sidecar"))
          .startsWith("failed")
          .contains("not ready", "AccessDenied");
    }
  }

  @Test
  void writesNothingToABucketThatItCannotList() throws Exception {
    broker.put("storage.s3.bucket.name", "absent");
    Ran result = withBrokerFile("check --write");
    assertThat(result.step("write")).startsWith("skipped");
    assertThat(result.status()).isOne();
    assertThat(model.requests(request -> !request.method().equals("GET"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "POST, uploads, upload in parts",
    "POST, uploadId, upload in parts",
    "DELETE, uploadId, abort"
  })
  void triesEachRequestOfAnUploadInParts(String method, String query, String right)
      throws Exception {
    refuse(request -> request.method().equals(method) && request.query().contains(query));
    Ran result = withBrokerFile("check --write");
    assertThat(result.step("write")).startsWith("failed").contains("may " + right);
    assertThat(result.step("delete")).startsWith("ok");
  }

  @Test
  void aValueThatCannotMeanWhatWasIntendedFails() throws Exception {
    broker.put("storage.aws.session.token", "\"hush\"");
    Ran result = withBrokerFile("check");
    assertThat(result.step("settings"))
        .startsWith("failed")
        .contains("session.token has quotes")
        .doesNotContain("hush");
    assertThat(result.status()).isOne();
  }

  @Test
  void aVariableThatKafkaLeavesInThePrefixFails() throws Exception {
    kafka.put("config.providers", "file, env");
    kafka.put(
        "config.providers.env.class",
        "org.apache.kafka.common.config.provider.EnvVarConfigProvider");
    broker.put("key.prefix", "${env:AWS_ACCESS_KEY_ID}/");
    Ran result = withBrokerFile("check");
    assertThat(result.step("prefix")).startsWith("failed").contains("no space around its name");
    assertThat(result.status()).isOne();
  }

  @Test
  void aQuotedPrefixIsJudgedByWhereTheSegmentsAre() throws Exception {
    broker.put("key.prefix", "\"a/\"");
    assertThat(withBrokerFile("check").step("prefix")).startsWith("failed").contains("has quotes");

    TestSegments.plain(bucket.folder(), "a/", 0);
    assertThat(withBrokerFile("check").step("prefix"))
        .startsWith("failed")
        .contains("Remove the quotes");

    TestSegments.plain(bucket.folder(), "\"a/\"", 1);
    assertThat(withBrokerFile("check").step("prefix")).startsWith("failed").contains("reads both");
    for (String half :
        List.of("ls", "verify", "cat t 0", "export t --to " + folder.resolve("to"))) {
      Ran refused = withBrokerFile(half);
      assertThat(refused.err()).contains("there are segments under a/");
      assertThat(refused.status()).isOne();
    }
    assertThat(withBrokerFile("cat t 0 --set=store.prefix=a/").out()).startsWith("0\t");

    Folders.delete(bucket.folder().resolve("a"));
    Ran check = withBrokerFile("check");
    assertThat(check.step("prefix")).startsWith("notice").contains("leave it");
    assertThat(check.status()).isZero();
    assertThat(withBrokerFile("cat t 0").out()).startsWith("10\t");
  }
}
