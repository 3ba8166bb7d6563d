package dev.outrider.store.filesystem;

import static dev.outrider.store.Stores.failsAs;
import static dev.outrider.store.Stores.part;
import static dev.outrider.store.Stores.read;
import static dev.outrider.store.Stores.whole;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.ObjectStore;
import dev.outrider.store.ObjectWriter;
import dev.outrider.store.RangeSink;
import dev.outrider.store.Store;
import dev.outrider.store.StoreException.Kind;
import dev.outrider.store.Stores;
import dev.outrider.testkit.Folders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a folder needs beyond the contract that all stores share. */
class FolderStoreTest {
  private static final byte[] BYTES = {1, 2, 3, 4};

  @TempDir Path share;
  Path root;
  @AutoClose Store store;
  ObjectWriter writer;

  @BeforeEach
  void open() throws IOException {
    root = Files.createDirectory(share.resolve("root"));
    store = open(root);
    writer = store.writer();
  }

  private static Store open(Path root) {
    return Stores.open(
        Map.of("storage.backend.class", "FileSystemStorage", "storage.root", root.toString()));
  }

  private List<String> keys(String prefix, String startAfter) {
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

  private Path create(String key) throws IOException {
    Path file = new Root(root).fileOf(key);
    Files.createDirectories(file.getParent());
    return Files.write(file, new byte[0]);
  }

  private List<CompletableFuture<?>> everyRequest(String key) {
    return List.of(
        read(store, key, 0, 1),
        store.readAll(key, 10),
        store.list(key + "/", "", null),
        writer.put(key, whole(BYTES)),
        writer.begin(key).thenCompose(upload -> upload.send(whole(BYTES))),
        writer.delete(key));
  }

  @Test
  void theBucketIsTheAbsoluteNormalisedRoot() {
    assertThat(new FolderBackend().bucket().parser().apply("a/../b/./c/"))
        .isEqualTo(Path.of("b", "c").toAbsolutePath().toString());
  }

  @Test
  void aRootThatHasGoneIsRefusedAndNotMadeAgain() throws IOException {
    ObjectWriter.Upload upload = writer.begin("a/b").join();
    upload.send(part(BYTES, 1, 2)).join();
    Path away = Files.move(root, share.resolve("away"));
    everyRequest("a/b")
        .forEach(it -> assertThat(failsAs(Kind.REFUSED, it)).contains(root + " does not exist"));
    failsAs(Kind.REFUSED, upload.commit(part(BYTES, 2, 2)));
    assertThat(root).doesNotExist();

    Files.move(away, root);
    upload.commit(part(BYTES, 2, 2)).join();
    assertThat(store.readAll("a/b", 4).join()).isEqualTo(BYTES);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "../outside",
        "a/../../outside",
        "SHARE/outside",
        "a//b",
        "./a",
        "a\0",
        ".outrider-uploads/a"
      })
  void noKeyLeadsOutOfTheRootOrGoesByAnotherName(String key) throws IOException {
    Path outside = Files.writeString(share.resolve("outside"), "kept");
    everyRequest(key.replace("SHARE", share.toString())).forEach(it -> failsAs(Kind.REFUSED, it));
    assertThat(outside).hasContent("kept");
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void theRootMayBeALinkButNothingBelowIt() throws IOException {
    create("file");
    try (Store linked = open(Files.createSymbolicLink(share.resolve("link"), root))) {
      assertThat(linked.readAll("file", 0).join()).isEmpty();
    }
    Path outside = Files.writeString(share.resolve("outside"), "kept");
    Files.createSymbolicLink(root.resolve("up"), share);
    everyRequest("up/outside")
        .forEach(it -> assertThat(failsAs(Kind.REFUSED, it)).contains("symbolic link"));
    assertThat(keys("", "")).as("it is a stray").containsExactly("file", "up");
    assertThat(outside).hasContent("kept");
  }

  @Test
  void aFolderIsNoObjectAndAFileNoFolder() throws IOException {
    create("a/b");
    failsAs(Kind.NOT_FOUND, store.readAll("a", 1));
    failsAs(Kind.NOT_FOUND, store.readAll("a/b/c", 1));
    failsAs(Kind.REFUSED, writer.put("a/b/c", whole(BYTES)));
    assertThat(keys("a/b/", "")).isEmpty();
    writer.delete("a").join();
    writer.delete("a/b/c").join();
    assertThat(keys("", "")).containsExactly("a/b");
  }

  @Test
  void listsInTheOrderOfUtf8FromAnyKeyUnderAnyPrefix() throws IOException {
    List<String> sorted =
        List.of(
            "a b",
            "a-b/c",
            "a.x",
            "a/a.b",
            "a/a/z",
            "a/a0",
            "a/b",
            "a0",
            "b/c/d/e",
            "\u00e9/x",
            "\uff5e",
            "\ud83d\ude00");
    for (String key : sorted) {
      create(key);
    }
    for (String hidden : List.of("lost+found/1", ".snapshot/hourly/a.x", "a/.nfs000000000abc")) {
      Files.createDirectories(root.resolve(hidden).getParent());
      Files.createFile(root.resolve(hidden));
    }
    List<String> starts = new ArrayList<>(List.of("", "a", "a/", "a/a", "a/a/", "b/c/", "b/d"));
    starts.addAll(sorted);
    for (String prefix : starts) {
      for (String after : starts) {
        assertThat(keys(prefix, after))
            .as("under %s after %s", prefix, after)
            .isEqualTo(
                sorted.stream()
                    .filter(key -> key.startsWith(prefix))
                    .filter(
                        key ->
                            Arrays.compareUnsigned(key.getBytes(UTF_8), after.getBytes(UTF_8)) > 0)
                    .toList());
      }
    }
  }

  @Test
  void pagesThroughMoreEntriesThanItHoldsAtOnce() throws IOException {
    // Folders without files fill the first walk, which so ends with an empty page.
    for (int i = 0; i < 2010; i++) {
      Files.createDirectory(root.resolve("a%04d".formatted(i)));
    }
    List<String> keys = IntStream.range(0, 2100).mapToObj("b/%04d"::formatted).toList();
    for (String key : keys) {
      create(key);
    }
    create("c");
    assertThat(keys("", "")).isEqualTo(Stream.concat(keys.stream(), Stream.of("c")).toList());
    assertThat(keys("b/", "b/0009")).isEqualTo(keys.subList(10, 2100));

    // A link fails any walk that reaches it.
    Files.createSymbolicLink(root.resolve("a0000/link"), share);
    Files.createSymbolicLink(root.resolve("b/1500-link"), share);
    assertThat(store.list("", "b", null).join().objects()).hasSize(1000);
  }

  @Test
  void onlyItsGroupMayReadWhatItWritesAndOnlyIfTheUmaskAllows() throws IOException {
    writer.put("a/b", whole(BYTES)).join();
    assertThat(modeOf(root.resolve("a/b")))
        .isEqualTo(modeOf(Files.createFile(share.resolve("file"))).substring(0, 6) + "---");
    assertThat(modeOf(root.resolve("a")))
        .isEqualTo(modeOf(Files.createDirectory(share.resolve("folder"))).substring(0, 6) + "---");
  }

  private static String modeOf(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }

  @ParameterizedTest
  @ValueSource(strings = {"t-AAAAAAAAAAAAAAAAAAAAAA", "t-AAAAAAAAAAAAAAAAAAAAAA/12"})
  void aLinkWhereSegmentsShouldBeIsNoStray(String key) throws IOException {
    Files.createDirectories(root.resolve(key).getParent());
    Files.createSymbolicLink(root.resolve(key), share.resolve("not-mounted"));
    assertThat(failsAs(Kind.REFUSED, store.list("", "", null))).contains("symbolic link");
  }

  @Test
  void aNameOfAnyLengthIsStoredAndListedInOrder() {
    List<String> sorted =
        Stream.concat(
                IntStream.of(199, 200, 201, 255, 256, 272, 600).mapToObj("n"::repeat),
                Stream.of("n".repeat(230) + "-" + "a".repeat(40), "o", "\u00fc".repeat(140)))
            .map(name -> name + "/0/object")
            .sorted()
            .toList();
    sorted.forEach(key -> writer.put(key, whole(BYTES)).join());
    assertThat(keys("", "")).isEqualTo(sorted);
    for (String key : sorted) {
      assertThat(store.readAll(key, 4).join()).isEqualTo(BYTES);
      assertThat(keys("", key)).isEqualTo(sorted.subList(sorted.indexOf(key) + 1, sorted.size()));
      for (int length = 1; length < key.length(); length += 37) {
        String prefix = key.substring(0, length);
        assertThat(keys(prefix, ""))
            .isEqualTo(sorted.stream().filter(it -> it.startsWith(prefix)).toList());
      }
    }
    sorted.forEach(key -> writer.delete(key).join());
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void aDeleteRemovesEmptiedFoldersButNotThatOfAnUpload() {
    ObjectWriter.Upload upload = writer.begin("a/b/new").join();
    upload.send(part(BYTES, 1, 2)).join();
    writer.put("a/b/old", whole(BYTES)).join();
    writer.delete("a/b/old").join();
    assertThat(keys("", "")).isEmpty();
    upload.commit(part(BYTES, 2, 2)).join();
    // As after an attempt that was given up and went on.
    upload.commit(part(BYTES, 2, 2)).join();
    upload.abort().join();
    assertThat(root.resolve("a/b").toFile().list()).containsExactly("new");
    assertThat(store.readAll("a/b/new", 4).join()).isEqualTo(BYTES);
    writer.delete("a/b/new").join();
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void writersThatKeepEmptyingOneFolderDoNotFailEachOther() {
    List<CompletableFuture<Void>> writers = new ArrayList<>();
    for (String key : List.of("a/b/1", "a/b/2", "a/b/3", "a/c/4")) {
      CompletableFuture<Void> steps = completedFuture(null);
      for (int round = 0; round < 40; round++) {
        steps =
            steps
                .thenCompose(done -> writer.put(key, whole(BYTES)))
                .thenCompose(done -> store.readAll(key, 4))
                .thenCompose(done -> store.list("", "", null))
                .thenCompose(done -> writer.delete(key));
      }
      writers.add(steps);
    }
    writers.forEach(CompletableFuture::join);
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void anAbortLeavesNothingAndNoLateAttemptBringsItBack() {
    ObjectWriter.Upload upload = writer.begin("a/b").join();
    upload.send(part(BYTES, 1, 2)).join();
    upload.abort().join();
    failsAs(Kind.REFUSED, upload.commit(part(BYTES, 2, 2)));
    assertThat(root).isEmptyDirectory();
  }

  @Test
  void anAbandonedDraftIsRemovedAndItsUploadCannotEndWithAHole() throws IOException {
    ObjectWriter.Upload upload = writer.begin("a/b").join();
    upload.send(part(BYTES, 1, 2)).join();
    Files.setLastModifiedTime(root.resolve(Folders.files(root).get(0)), FileTime.fromMillis(0));
    writer.put("a/c", whole(BYTES)).join();
    assertThat(Folders.files(root)).containsExactly("a/c");
    failsAs(Kind.REFUSED, upload.commit(part(BYTES, 2, 2)));
    assertThat(keys("", "")).containsExactly("a/c");
  }

  @Test
  void aReadWaitsOnAnotherThreadAndLeavesASealedSinkAlone() throws Exception {
    writer.put("a", whole(BYTES)).join();
    byte[] into = new byte[4];
    RangeSink sink = new RangeSink(List.of(ByteBuffer.wrap(into)), 0, 4);
    CompletableFuture<RangeSink> read;
    // The caller's own thread could take this lock again, and would fill the sink.
    synchronized (sink) {
      read = store.read("a", 0, sink);
      sink.seal();
    }
    failsAs(Kind.UNAVAILABLE, read);
    assertThat(into).containsOnly(0);
  }
}
