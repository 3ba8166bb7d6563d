package dev.outrider.e2e;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.part;
import static dev.outrider.store.Stores.read;
import static dev.outrider.store.Stores.whole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.outrider.e2e.PluginFixture.Segment;
import dev.outrider.kafka.OutriderRemoteStorageManager;
import dev.outrider.store.ListedUpload;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.Stores;
import dev.outrider.testkit.ForkedBroker;
import dev.outrider.testkit.ForkedSidecar;
import dev.outrider.testkit.KafkaClients;
import dev.outrider.testkit.SyntheticSegment;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Outrider needs of a store. Each subclass runs it on one server. */
abstract class StoreContract {
  /**
   * The settings of both hosts for one bucket.
   *
   * @param plugin with parts of at most 5 MiB
   */
  record Address(Map<String, String> plugin, Map<String, String> sidecar) {}

  @TempDir Path folder;
  @AutoClose Store store;
  ObjectWriter writer;
  Address address;

  abstract void createBucket(String name) throws Exception;

  abstract Address addressOf(String bucket) throws Exception;

  @BeforeEach
  void openAnEmptyBucket() throws Exception {
    String name = "outrider-" + UUID.randomUUID();
    createBucket(name);
    address = addressOf(name);
    store = Stores.open(address.plugin());
    writer = store.writer();
  }

  static byte[] random(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  void put(String key, byte[] bytes) {
    writer.put(key, whole(bytes)).join();
  }

  List<String> keys(String prefix, String startAfter) {
    List<String> keys = new ArrayList<>();
    String token = null;
    do {
      ObjectStore.Page page = store.list(prefix, startAfter, token).join();
      assertThat(page.objects()).hasSizeLessThanOrEqualTo(1000);
      page.objects().forEach(object -> keys.add(object.key()));
      token = page.nextToken();
    } while (token != null);
    return keys;
  }

  @Test
  void downloadsRangesAndNeverTakesAShortObjectForAShortRead() {
    byte[] object = random(300_000);
    put("a/object", object);
    assertThat(read(store, "a/object", 5, 200_000).join())
        .isEqualTo(Arrays.copyOfRange(object, 5, 200_005));
    assertThat(read(store, "a/object", 0, object.length).join()).isEqualTo(object);
    assertThat(store.readAll("a/object", object.length).join()).isEqualTo(object);
    failsAs(Kind.WRONG_SIZE, read(store, "a/object", object.length - 5, 6));
    failsAs(Kind.WRONG_SIZE, read(store, "a/object", object.length, 1));
    failsAs(Kind.WRONG_SIZE, store.readAll("a/object", object.length - 1));
  }

  @Test
  void aMissingBucketIsNotAMissingObject() throws Exception {
    failsAs(Kind.NOT_FOUND, read(store, "absent", 0, 1));
    failsAs(Kind.NOT_FOUND, store.readAll("absent/too", 1));
    try (Store elsewhere = Stores.open(addressOf("outrider-absent").plugin())) {
      failsAs(Kind.REFUSED, elsewhere.readAll("absent", 1));
      failsAs(Kind.REFUSED, read(elsewhere, "absent", 0, 1));
      failsAs(Kind.REFUSED, elsewhere.writer().put("object", whole(new byte[1])));
      assertThat(failsAs(Kind.REFUSED, elsewhere.list("", "", null))).contains("does not exist");
    }
  }

  @Test
  void listsInOrderAndInPagesFromAKey() {
    List<String> keys = IntStream.range(0, 1060).mapToObj("log/%04d"::formatted).toList();
    Stream.concat(keys.stream(), Stream.of("log-other/0", "log.x", "log0"))
        .parallel()
        .forEach(key -> put(key, new byte[3]));
    assertThat(keys("log/", "log/0049")).isEqualTo(keys.subList(50, 1060));
    assertThat(keys("log/", "log/1057x")).isEqualTo(keys.subList(1058, 1060));
    assertThat(keys("log/105", "")).isEqualTo(keys.subList(1050, 1060));
    assertThat(keys("", "log/:")).containsExactly("log0");
    assertThat(keys("none/", "")).isEmpty();
    assertThat(store.list("lo", "", null).join().objects())
        .extracting(ObjectStore.ListedObject::key, ObjectStore.ListedObject::sizeBytes)
        .startsWith(tuple("log-other/0", 3L), tuple("log.x", 3L), tuple("log/0000", 3L));
  }

  /** Loosely, but closely enough to show a wrong unit or zone. */
  private static void assertRecent(Instant time) {
    assertThat(time).isCloseTo(Instant.now(), within(20, ChronoUnit.MINUTES));
  }

  @Test
  void aListingSaysWhenAnObjectWasWritten() {
    put("a/object", random(1));
    assertRecent(store.list("a/", "", null).join().objects().get(0).written());
  }

  boolean showsUploads() {
    return true;
  }

  @Test
  void listsAnUploadUntilItEndsOrSaysThatItCannot() {
    if (!showsUploads()) {
      assertThat(failsAs(Kind.REFUSED, store.listUploads("", null))).contains("after a week");
      return;
    }
    put("a/whole", random(1));
    ObjectWriter.Upload upload = writer.begin("a/object").join();
    upload.send(whole(random(writer.partBytes()))).join();
    List<ListedUpload> listed = store.listUploads("a/", null).join().uploads();
    assertThat(listed).singleElement().extracting(ListedUpload::key).asString().startsWith("a/");
    assertThat(listed.get(0).sizeBytes().get().join()).isEqualTo(writer.partBytes());
    assertRecent(listed.get(0).since());
    assertThat(store.listUploads("b/", null).join().uploads()).isEmpty();
    ObjectWriter.Upload other = writer.begin("b/object").join();
    other.send(whole(random(writer.partBytes()))).join();
    ListedUpload abandoned = store.listUploads("b/", null).join().uploads().get(0);
    abandoned.abort().get().join();
    abandoned.abort().get().join();
    assertThat(store.listUploads("", null).join().uploads()).hasSize(1);
    upload.abort().join();
    assertThat(store.listUploads("", null).join())
        .isEqualTo(new ListedUpload.Page(List.of(), null));
  }

  @ParameterizedTest
  @ValueSource(strings = {"a b/c d", "a+b/c+d", "50%/x%2Fy", "a=b&c/d?e#f", "z\u00fcrich/~'(<x>)'"})
  void keepsUnusualCharactersInKeys(String key) {
    put(key, random(10));
    put(key + "2", random(10));
    assertThat(read(store, key, 0, 10).join()).isEqualTo(random(10));
    assertThat(keys(key.substring(0, key.indexOf('/') + 1), key)).containsExactly(key + "2");
    writer.delete(key).join();
    assertThat(keys("", "")).containsExactly(key + "2");
  }

  @Test
  void overwritesWithAnyLengthAndDeletesWhatIsGone() {
    for (int length : new int[] {1000, 10, 0}) {
      put("a/object", random(length));
      assertThat(store.readAll("a/object", 1000).join()).isEqualTo(random(length));
    }
    writer.delete("a/object").join();
    writer.delete("a/object").join();
    writer.delete("never/there").join();
    assertThat(keys("", "")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1001})
  void anObjectInPartsAppearsOnlyWhenCommitted(int lastPartShortBy) {
    byte[] object = random(2 * writer.partBytes() - lastPartShortBy);
    put("a/object", random(10));
    ObjectWriter.Upload upload = writer.begin("a/object").join();
    upload.send(part(object, 1, writer.partBytes())).join();
    // As after an answer that was lost.
    upload.send(part(object, 1, writer.partBytes())).join();
    assertThat(store.readAll("a/object", 10).join()).isEqualTo(random(10));
    assertThat(keys("", "")).containsExactly("a/object");
    upload.commit(part(object, 2, writer.partBytes())).join();
    assertThat(store.readAll("a/object", object.length).join()).isEqualTo(object);
  }

  @Test
  void anAbortedUploadLeavesNoObject() {
    ObjectWriter.Upload upload = writer.begin("a/object").join();
    upload.send(whole(random(writer.partBytes()))).join();
    upload.abort().join();
    assertThat(keys("", "")).isEmpty();
    failsAs(Kind.NOT_FOUND, store.readAll("a/object", 1));
  }

  @Test
  void thePluginUploadsOverwritesAndDeletesTwice() throws Exception {
    uploadOverwriteAndDelete(Map.of());
  }

  void uploadOverwriteAndDelete(Map<String, String> more) throws Exception {
    Map<String, String> settings = new HashMap<>(address.plugin());
    settings.putAll(more);
    try (OutriderRemoteStorageManager plugin = new OutriderRemoteStorageManager()) {
      plugin.configure(settings);
      Segment segment =
          PluginFixture.segmentOf(
              folder, new SyntheticSegment("", 0, 0).append(4, 1, 3_000_000).bytes(), 4);
      PluginFixture.copy(plugin, PluginFixture.copy(plugin, segment));
      assertThat(keys("", "")).hasSize(3);
      PluginFixture.assertReadsBack(plugin, segment);
      plugin.deleteLogSegmentData(segment.metadata());
      plugin.deleteLogSegmentData(segment.metadata());
      assertThat(keys("", "")).isEmpty();
    }
  }

  @Test
  @Tag("stores")
  void aBrokerReplaysWithTheSidecarAndWithoutAndEveryCommandReadsItsTopic() throws Exception {
    Map<String, String> sidecarSettings = new HashMap<>(address.sidecar());
    sidecarSettings.putAll(
        Map.of("http.socket", folder.resolve("data.sock").toString(), "admin.port", "0"));
    try (ForkedSidecar sidecar = new ForkedSidecar(folder.resolve("sidecar"), sidecarSettings);
        ForkedBroker broker = new ForkedBroker(folder.resolve("kafka"), Consumers.QUICK_JVM)) {
      Map<String, String> settings = new HashMap<>(address.plugin());
      settings.put("sidecar.url", sidecar.dataUrl().toString());
      broker.configurePlugin(settings);
      broker.start();
      try (KafkaClients kafka = new KafkaClients(broker.bootstrapServers())) {
        Numbered first = Numbered.create(kafka, "first", 1, 6000, 1000).produce();
        Numbered second = Numbered.create(kafka, "second", 1, 6000, 1000).produce();
        first.awaitOnlyRemote().checkAll();
        assertThat(sidecar.metric("outrider_delivered_bytes_total")).isGreaterThan(6_000_000);
        assertThat(command(settings, "check", "--write"))
            .containsPattern("ok +delete.*\nok +sidecar");
        assertThat(command(settings, "verify", "first", "--deep", "--json"))
            .contains("\"readable\":true", "\"uploadsChecked\":" + showsUploads());
        assertThat(command(settings, "ls")).contains("first");
        assertThat(
                command(settings, "cat", "first", "0", "--from", "3000", "--to", "3002", "--json"))
            .contains("\"offset\":3001");
        sidecar.close();
        second.awaitOnlyRemote().checkAll();
      }
    }
  }

  /** Runs a command on the broker's settings, and returns its output. */
  private String command(Map<String, String> settings, String... words) throws Exception {
    Properties broker = new Properties();
    broker.putAll(ForkedBroker.tieringSettings());
    settings.forEach((name, value) -> broker.put("rsm.config." + name, value));
    Path file = folder.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      broker.store(out, null);
    }
    String[] arguments =
        Stream.concat(Stream.of(words), Stream.of("--broker-config", file.toString()))
            .toArray(String[]::new);
    return Launcher.run(folder, "dev.outrider.cli.Main", arguments).succeeded();
  }
}
