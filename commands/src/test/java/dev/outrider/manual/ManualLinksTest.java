package dev.outrider.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Follows the manual's relative links. It is in this module because its tarball ships the manual.
 */
class ManualLinksTest {
  private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^ *```.*?^ *```");
  private static final Pattern CODE_SPAN = Pattern.compile("`[^`\n]*`");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)[^)]*\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ +(.+)$");

  @Test
  void everyRelativeLinkLeadsToAFileAndItsHeading() throws IOException {
    List<Path> pages = new ArrayList<>();
    try (Stream<Path> docs = Files.walk(Checkout.resolve("docs"))) {
      docs.filter(ManualLinksTest::isPage).sorted().forEach(pages::add);
    }
    assertThat(pages).isNotEmpty();
    pages.add(Checkout.resolve("README.md"));
    pages.add(Checkout.resolve("CONTRIBUTING.md"));
    pages.add(Checkout.resolve("CHANGELOG.md"));
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      brokenLinks(page).forEach(link -> broken.add(page.getFileName() + " links to " + link));
    }
    assertThat(broken).isEmpty();
  }

  @Test
  void findsAMissingFileOrHeadingAndPassesOverCode(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("other.md"), "## `GET LOG/fetch`\n## Twice\n## Twice\n");
    Path page =
        Files.writeString(
            folder.resolve("page.md"),
            """
            # The broker's file
            [a](#the-brokers-file) [`b`](other.md#get-logfetch) [c](other.md#twice-1)
            [d](https://example.com/#x) `[e](span.md)`
            ```sh
            # Comment
            [f](block.md)
            ```
            [g](#comment) [h](other.md#twice-2) ![i](gone.png)
            """);
    assertThat(brokenLinks(page)).containsExactly("#comment", "other.md#twice-2", "gone.png");
  }

  private static List<String> brokenLinks(Path page) throws IOException {
    String text = CODE_SPAN.matcher(withoutCodeBlocks(page)).replaceAll("");
    List<String> broken = new ArrayList<>();
    for (MatchResult link : RELATIVE_LINK.matcher(text).results().toList()) {
      String[] parts = link.group(1).split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      if (!Files.exists(target)
          || (parts.length == 2 && isPage(target) && !anchors(target).contains(parts[1]))) {
        broken.add(link.group(1));
      }
    }
    return broken;
  }

  /** As GitHub makes them: without punctuation, and numbered if a heading is repeated. */
  private static Set<String> anchors(Path page) throws IOException {
    Set<String> anchors = new HashSet<>();
    for (MatchResult heading : HEADING.matcher(withoutCodeBlocks(page)).results().toList()) {
      String words = heading.group(1).strip().toLowerCase(Locale.ROOT);
      String plain = words.replaceAll("[^\\p{L}\\p{N} _-]", "").replace(' ', '-');
      String anchor = plain;
      for (int repeat = 1; !anchors.add(anchor); repeat++) {
        anchor = plain + "-" + repeat;
      }
    }
    return anchors;
  }

  private static String withoutCodeBlocks(Path page) throws IOException {
    return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
  }

  private static boolean isPage(Path file) {
    return file.toString().endsWith(".md");
  }
}
