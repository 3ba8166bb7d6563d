package dev.outrider.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The buckets in {@code testkit/fixtures}, which another implementation of the layout wrote. */
public enum Fixture {
  PLAIN("tiered/cluster-a/", "orders-XbxmJMSZT0exUgcnCZzJNw", List.of(0, 1), "expected.tsv"),
  ZSTD("", "events-UZQJSrPoSzuiN7DzJu1MvQ", List.of(0), "expected.tsv"),
  TRANSACTIONS("", "payments-pE3zEE99T928ESe_pAvbqg", List.of(0), "expected.read_uncommitted.tsv"),
  COMPACTED("", "accounts-DzpxHwlYTcCDixEKQzS61g", List.of(1), "expected.tsv");

  private final String prefix;
  private final String topicFolder;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<Integer> partitions;

  private final String expected;

  Fixture(String prefix, String topicFolder, List<Integer> partitions, String expected) {
    this.prefix = prefix;
    this.topicFolder = topicFolder;
    this.partitions = partitions;
    this.expected = expected;
  }

  public String prefix() {
    return prefix;
  }

  public List<Integer> partitions() {
    return partitions;
  }

  /** Returns a log's folder below the prefix. */
  public String log(int partition) {
    return topicFolder + "/" + partition;
  }

  public Path objects() {
    return resolve("objects");
  }

  public Path resolve(String file) {
    return Checkout.resolve("testing/testkit/fixtures/" + name().toLowerCase(Locale.ROOT))
        .resolve(file);
  }

  /** Returns the names of a log's segments, in order. */
  public List<String> segments(int partition) throws IOException {
    return Folders.files(objects().resolve(prefix + log(partition))).stream()
        .filter(name -> name.endsWith(".rsm-manifest"))
        .map(name -> name.substring(0, name.indexOf('.')))
        .toList();
  }

  /** Returns every record of a partition, aborted ones too, as {@link Rows} spells them. */
  public List<String> expectedRows(int partition) throws IOException {
    return Rows.read(resolve(expected), partition);
  }
}
