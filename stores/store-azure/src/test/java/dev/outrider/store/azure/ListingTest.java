package dev.outrider.store.azure;

import static dev.outrider.store.azure.Azure.blob;
import static dev.outrider.store.azure.Azure.listing;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.store.ObjectStore.ListedObject;
import dev.outrider.store.ObjectStore.Page;
import dev.outrider.store.StoreException;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ListingTest {
  private static Page page(Listing listing, String answer) {
    return listing.pageOf(ListedBlobs.parse(answer.getBytes(UTF_8)));
  }

  private static List<String> keys(Page page) {
    return page.objects().stream().map(ListedObject::key).toList();
  }

  private static String file(String name) {
    return Azure.entry(name, "<ResourceType>file</ResourceType>");
  }

  private static String folder(String name) {
    return Azure.entry(name, "<ResourceType>directory</ResourceType>");
  }

  @Test
  void asksFromTheKeyAndLeavesItOut() {
    Listing listing = Listing.of("a b/", "a b/2", null);
    assertThat(listing.query())
        .isEqualTo(
            "restype=container&comp=list&maxresults=1000&prefix=a%20b%2F&startFrom=a%20b%2F2");
    assertThat(page(listing, listing("", blob("a b/2"), blob("a b/3"))))
        .isEqualTo(new Page(List.of(new ListedObject("a b/3", 3)), null));
  }

  @Test
  void takesTheTimeOfABlobIfItIsWellFormed() {
    String answer =
        listing(
            "",
            Azure.entry("a", "<Last-Modified>Sun, 01 Mar 2026 12:00:00 GMT</Last-Modified>"),
            Azure.entry("b", "<Last-Modified>noon</Last-Modified>"),
            Azure.entry("c", "<Last-Modified />"));
    assertThat(page(Listing.of("", "", null), answer).objects())
        .extracting(ListedObject::written)
        .containsExactly(Instant.parse("2026-03-01T12:00:00Z"), null, null);
  }

  @Test
  void isRightOnAServiceThatIgnoresWhereToStart() {
    Page first = page(Listing.of("", "c", null), listing("2!b &amp;", blob("a"), blob("b")));
    assertThat(first.objects()).isEmpty();
    Listing second = Listing.of("", "c", first.nextToken());
    assertThat(second.query()).endsWith("&marker=2%21b%20%26");
    assertThat(keys(page(second, listing("", blob("c"), blob("d"))))).containsExactly("d");
  }

  @Test
  void decodesOnlyTheNamesThatAreMarkedAsEncoded() {
    String encoded = blob("b%EF%BF%BE").replace("<Name>", "<Name Encoded=\"true\">");
    assertThat(keys(page(Listing.of("", "", null), listing("", blob("a%20&lt;"), encoded))))
        .containsExactly("a%20<", "b\uFFFE");
  }

  @Test
  void leavesOutTheFoldersOfAHierarchicalNamespace() {
    String answer =
        listing(
            "",
            folder("t"),
            folder("t/1"),
            file("t/1/0"),
            file("t/1/5"),
            folder("t/10"),
            file("t/10/0"));
    assertThat(keys(page(Listing.of("", "t/1/0", null), answer)))
        .containsExactly("t/1/5", "t/10/0");
  }

  @Test
  void refusesAHierarchicalNamespaceWhereItsOrderDiffers() {
    Page first = page(Listing.of("", "", null), listing("more", file("t/0")));
    String later = listing("", file("t-2/0"));
    List<Runnable> listings =
        List.of(
            () -> page(Listing.of("", "", null), listing("", file("t/0"), file("t-2/0"))),
            () -> page(Listing.of("", "", first.nextToken()), later),
            () -> page(Listing.of("", "t/:", null), later));
    for (Runnable one : listings) {
      assertThatThrownBy(one::run)
          .hasMessageContaining("hierarchical namespace")
          .hasFieldOrPropertyWithValue("kind", StoreException.Kind.REFUSED);
    }
  }

  static List<String> wrongAnswers() {
    String whole = listing("", blob("a/1"), blob("a/2"));
    return List.of(
        "<EnumerationResults/>",
        "<EnumerationResults><Containers/></EnumerationResults>",
        whole.substring(0, whole.indexOf("</Blob>") + 7),
        whole.substring(0, whole.indexOf("<NextMarker>")),
        whole.replace("<Content-Length>3</Content-Length>", ""),
        whole.replace(">3<", ">hunter2<"),
        listing("", "<BlobPrefix><Name>a/b/</Name></BlobPrefix>"),
        listing("", blob("b/1")),
        listing("same", blob("a/1")),
        listing("", IntStream.range(0, 1001).mapToObj(i -> blob("a/" + i)).toArray(String[]::new)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("wrongAnswers")
  void refusesWhatIsNotThePageAskedFor(String answer) {
    String token = page(Listing.of("a/", "", null), listing("same", blob("a/0"))).nextToken();
    assertThatThrownBy(() -> page(Listing.of("a/", "", token), answer))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("not Azure's")
        .hasNoCause();
  }
}
