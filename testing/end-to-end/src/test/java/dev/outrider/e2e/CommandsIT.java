package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.outrider.testkit.Await;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.EmbeddedS3;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.FreePorts;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.Token;
import io.vertx.core.json.JsonObject;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsIT {
  private static final String SIDECAR = "dev.outrider.cli.Main";
  private static final String PLAIN_LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "serve, s3.bucket is not set",
    "serve --set s3.bucket=b --set http.prot=1, did you mean http.port",
    "serve --set s3.bucket=b --set http.port=x, a whole number",
    "serve --config absent.properties, 'absent.properties, which does not exist'",
    "serve --set s3.bucket, KEY=VALUE",
    "ls --broker-config absent.properties, 'absent.properties, which does not exist'",
    "surf, --help",
  })
  void wrongUsageStopsWithOneLine(String arguments, String message) throws Exception {
    Program run = Launcher.run(folder, SIDECAR, arguments.split(" "));
    assertThat(run.err()).contains(message).hasLineCount(1);
    assertThat(run.status()).isEqualTo(2);
  }

  @Test
  void theSidecarSaysWhereItListensAndThenWhetherItIsReady() throws Exception {
    Path log = folder.resolve("sidecar.log");
    try (EmbeddedS3 s3 = new EmbeddedS3(Files.createDirectory(folder.resolve("s3")))) {
      Bucket absent = new Bucket("absent", folder.resolve("s3/absent"), s3.endpoint());
      try (ForkedSidecar sidecar = new ForkedSidecar(folder, absent.sidecarSettings())) {
        assertThat(log)
            .content()
            .containsSubsequence(
                ", admin on " + sidecar.adminUrl() + "\n", "Outrider is not ready: ")
            .contains("the bucket does not exist");
        Files.createDirectory(absent.folder());
        Await.until(
            "it says that it is ready",
            () -> Files.readString(log).contains("Outrider is ready: the bucket has no segment"));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http.port", "admin.port"})
  void aTakenPortStopsWithOneLine(String setting) throws Exception {
    Path file =
        Files.writeString(
            folder.resolve("settings"),
            "s3.bucket=b\ns3.region=us-east-1\ns3.endpoint=http://127.0.0.1:1\nhttp.port=0\nadmin.port=0\nhttp.token.file="
                + Token.file());
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Program run =
          Launcher.run(
              folder,
              SIDECAR,
              "serve",
              "--config",
              file.toString(),
              "--set",
              setting + "=" + taken.getLocalPort());
      assertThat(run.err())
          .contains(":" + taken.getLocalPort(), "change " + setting)
          .hasLineCount(1);
      assertThat(run.status()).isEqualTo(1);
    }
  }

  @Test
  @Tag("slow")
  void verifyListsTheTopicsThatAClusterNoLongerHasButNoneThatItHides() throws Exception {
    int loginPort = FreePorts.next();
    try (ForkedBroker broker = brokerWithAcls(loginPort);
        KafkaClients kafka = started(broker)) {
      String live = tier("live", create(kafka, "live"));
      String old = tier("live", Uuid.randomUuid());
      String gone = tier("gone", Uuid.randomUuid());
      tier("secret", create(kafka, "secret"));
      AclBinding hidden =
          new AclBinding(
              new ResourcePattern(ResourceType.TOPIC, "secret", PatternType.LITERAL),
              new AccessControlEntry("User:ann", "*", AclOperation.ALL, AclPermissionType.DENY));
      kafka.admin().createAcls(List.of(hidden)).all().get();
      Await.until(
          "the broker has the rule",
          () -> !kafka.admin().describeAcls(hidden.toFilter()).values().get().isEmpty());

      JsonObject report = new JsonObject(verifyAsAnn(loginPort, "right", "--json").succeeded());
      long bytes;
      try (Stream<Path> files = Files.list(folder.resolve("bucket/" + gone + "0"))) {
        bytes = files.mapToLong(file -> file.toFile().length()).sum();
      }
      assertThat(report.getJsonArray("leftovers"))
          .map(JsonObject.class::cast)
          .extracting(
              it -> it.getString("kind"), it -> it.getString("key"), it -> it.getLong("bytes"))
          .containsExactly(tuple("deleted-topic", gone, bytes), tuple("deleted-topic", old, bytes));
      assertThat(report.getJsonArray("notices"))
          .singleElement()
          .asString()
          .endsWith("them: secret");
      assertThat(report.getBoolean("topicsChecked")).isFalse();
      assertThat(verifyAsAnn(loginPort, "right", old.replace("/", "")).succeeded())
          .contains("has the id " + live.substring(5, 27), "make sure that it is the one");

      assertThat(
              verifyAsAnn(loginPort, "right", old.replace("/", ""), "--partition=0", "--json")
                  .succeeded())
          .as("no key that covers more than was counted")
          .contains("\"key\":\"" + old + "0/\"");

      Program refused = verifyAsAnn(loginPort, "wrong", "--json");
      assertThat(refused.err()).contains("Authentication failed").hasLineCount(1);
      assertThat(refused.out()).isEmpty();
      assertThat(refused.status()).isOne();
    }
  }

  private ForkedBroker brokerWithAcls(int loginPort) throws Exception {
    ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM);
    int controllerPort = FreePorts.next();
    Map.of(
            "listeners",
            "PLAINTEXT://%s,LOGIN://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d"
                .formatted(broker.bootstrapServers(), loginPort, controllerPort),
            "controller.quorum.voters",
            "1@127.0.0.1:" + controllerPort,
            "listener.security.protocol.map",
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,LOGIN:SASL_PLAINTEXT",
            "listener.name.login.sasl.enabled.mechanisms",
            "PLAIN",
            "listener.name.login.plain.sasl.jaas.config",
            PLAIN_LOGIN + " user_ann=\"right\";",
            "authorizer.class.name",
            "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found",
            "true",
            "auto.create.topics.enable",
            "true",
            "remote.log.storage.system.enable",
            "false")
        .forEach(broker::set);
    return broker;
  }

  private static KafkaClients started(ForkedBroker broker) throws Exception {
    broker.start();
    return new KafkaClients(broker.bootstrapServers());
  }

  private static Uuid create(KafkaClients kafka, String name) throws Exception {
    kafka.create(new NewTopic(name, 1, (short) 1));
    return kafka.admin().describeTopics(List.of(name)).allTopicNames().get().get(name).topicId();
  }

  /** Returns what the topic's keys begin with. */
  private String tier(String topic, Uuid id) throws Exception {
    String prefix = topic + "-" + id + "/";
    new SyntheticSegment(prefix + 0, 0, 0).append(1, 1, 10).writeTo(folder.resolve("bucket"));
    return prefix;
  }

  private Program verifyAsAnn(int port, String password, String... arguments) throws Exception {
    Path client =
        Files.writeString(
            folder.resolve("client.properties"),
            "security.protocol=SASL_PLAINTEXT\r\nsasl.mechanism=PLAIN\r\nsasl.jaas.config=%s \\\r\n username=\"ann\" password=\"%s\";\r\n"
                .formatted(PLAIN_LOGIN, password));
    return Launcher.run(
        folder,
        SIDECAR,
        Stream.concat(
                Stream.of(
                    "verify",
                    "--set=store.type=filesystem",
                    "--set=filesystem.root=" + folder.resolve("bucket"),
                    "--bootstrap-server=127.0.0.1:" + port,
                    "--command-config=" + client),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void straysInAFolderStopNoCommandButAClosedPartitionDoes() throws Exception {
    Path root = Files.createDirectory(folder.resolve("root"));
    new SyntheticSegment(RunningSidecar.LOG, 0, 0).append(1, 1, 10).writeTo(root);
    Path partition = root.resolve(RunningSidecar.LOG);
    Files.createSymbolicLink(partition.resolve("dangling"), folder.resolve("absent"));
    Files.setAttribute(Files.createDirectory(root.resolve("closed")), "unix:mode", 0);
    Files.setAttribute(
        Files.createDirectory(partition.resolveSibling("unsearchable")), "unix:mode", 0400);

    assertThat(asAUser(root, "verify").succeeded())
        .contains("stray: closed:", "/0/dangling:", "/unsearchable:");
    asAUser(root, "ls").succeeded();
    asAUser(root, "check").succeeded();

    Files.setAttribute(partition, "unix:mode", 0);
    assertThat(asAUser(root, "ls").err()).contains("lacks the right to use " + partition);
  }

  /** Root runs it without its right to pass over modes. */
  private Program asAUser(Path root, String command) throws Exception {
    ProcessBuilder builder =
        Launcher.prepare(
            folder,
            SIDECAR,
            command,
            "--set=store.type=filesystem",
            "--set=filesystem.root=" + root);
    if (System.getProperty("user.name").equals("root")) {
      builder
          .command()
          .addAll(0, List.of("setpriv", "--bounding-set=-dac_override,-dac_read_search"));
    }
    return Program.awaitEnd(folder, builder.start());
  }

  @Test
  void withNoAccessSettingsItServesOnAPrivateSocketAndPrintsThat() throws Exception {
    ProcessBuilder builder =
        Launcher.prepare(
            folder,
            SIDECAR,
            "serve",
            "--set=admin.port=0",
            "--set=store.type=filesystem",
            "--set=filesystem.root=" + folder);
    builder.command().add(1, "-Djava.io.tmpdir=" + folder);
    Process sidecar = builder.start();
    try {
      Await.until(
          "it is ready", () -> Files.readString(folder.resolve("out")).contains("is ready"));
      Path socket =
          Path.of(
              Files.readString(folder.resolve("out"))
                  .replaceAll("(?s).*data on unix://(\\S+), .*", "$1"));
      assertThat(socket).exists().startsWith(folder);
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket.getParent())))
          .isEqualTo("rwx------");
    } finally {
      sidecar.destroyForcibly();
    }
  }
}
