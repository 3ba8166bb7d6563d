package dev.outrider.cli;

import dev.outrider.format.PartitionId;
import dev.outrider.inspect.Audit;
import dev.outrider.inspect.BucketReader;
import dev.outrider.inspect.Cluster;
import dev.outrider.inspect.Comparison;
import dev.outrider.inspect.LeftoverObjects;
import dev.outrider.inspect.LeftoverUploads;
import dev.outrider.inspect.ReadException;
import dev.outrider.inspect.Topics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Checks that a bucket can be read, and lists what lies in it to no purpose. */
@Command(
    name = "verify",
    description =
        "Check every segment and list leftovers; exit with 1 if a segment is unreadable or there is none.")
final class Verify extends BucketCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "TOPIC",
      description = "Only this topic, as NAME or NAME-ID.")
  @Nullable String topic;

  @Option(names = "--deep", description = "Also download all records and check every CRC.")
  boolean deep;

  @Option(
      names = "--allow-empty",
      description = "Exit with 0 even if there is no segment to check.")
  boolean allowEmpty;

  @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
  @Nullable Integer number;

  @Option(
      names = "--holds",
      paramLabel = "OLD",
      description =
          "Also download TOPIC and the topic OLD, and pass only if TOPIC has every record of OLD at the same offset.")
  @Nullable String old;

  @Mixin ClusterOptions clusterOptions = new ClusterOptions();

  @Override
  boolean mayUseDisk() {
    return false;
  }

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    try {
      return verify(bucket, console);
    } catch (UncheckedIOException e) {
      throw new IOException(e.getCause() == null ? null : e.getCause().getMessage(), e);
    }
  }

  private int verify(BucketReader bucket, Console console) throws IOException {
    Cluster cluster = clusterOptions.cluster();
    if (old != null && topic == null) {
      throw wrongUsage("--holds needs the TOPIC that is to hold those records");
    }
    List<PartitionId> partitions =
        old == null || topic == null
            ? Topics.find(bucket, topic, number)
            : Topics.choose(bucket, topic, number, this::wrongUsage);
    List<PartitionId> originals =
        old == null ? List.of() : Topics.choose(bucket, old, number, this::wrongUsage);
    if (!Collections.disjoint(partitions, originals)) {
      throw wrongUsage("TOPIC and --holds name the same topic");
    }
    // Before the segments, so that a wrong address does not show only after hours.
    Cluster.Answer topics =
        cluster == null ? Cluster.Answer.NOT_ASKED : cluster.about(partitions, topic);
    VerifyReport report = new VerifyReport(console, json);
    topics.notices().forEach(report::notice);
    List<PartitionId> all =
        Stream.concat(
                partitions.stream(),
                topics.tiered().keySet().stream()
                    .filter(one -> number == null || one.number() == number)
                    .sorted(Comparator.comparing(PartitionId::toString)))
            .distinct()
            .toList();
    Audit audit = audit(bucket, all, cluster, topics, console, report);
    long segments = audit.segments();
    Long compared =
        old == null
            ? null
            : new Comparison(bucket, report::finding).run(originals, partitions.get(0));
    boolean uploadsChecked = findLeftovers(bucket, partitions, topics, report);
    boolean empty = report.unreadable() == 0 && segments == report.unfinished();
    boolean passed = report.unreadable() == 0 && (allowEmpty || !empty);
    report.end(
        new VerifyReport.Summary(
            passed,
            empty,
            deep,
            all.size(),
            segments,
            uploadsChecked,
            topics.complete(),
            audit.keys,
            compared));
    if (empty && !allowEmpty) {
      throw new ReadException(
          "nothing was checked: "
              + (partitions.isEmpty() ? bucket.whyEmpty() : "no upload has finished")
              + "; check the bucket and the prefix, or add --allow-empty");
    }
    return passed ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  private Audit audit(
      BucketReader bucket,
      List<PartitionId> partitions,
      @Nullable Cluster cluster,
      Cluster.Answer topics,
      Console console,
      VerifyReport report)
      throws IOException {
    try (ProgressBar progress = new ProgressBar(console)) {
      Audit audit =
          new Audit(
              bucket,
              topics.tiered(),
              deep,
              finding -> {
                progress.erase();
                report.finding(finding);
              });
      // JSON is one long line, which the bar would write over.
      audit.check(partitions, json && console.outIsTerminal() ? fraction -> {} : progress::at);
      if (cluster != null) {
        audit.reportMissing(cluster);
      }
      return audit;
    }
  }

  /** Returns whether the store listed its unfinished uploads. */
  private boolean findLeftovers(
      BucketReader bucket, List<PartitionId> partitions, Cluster.Answer topics, VerifyReport report)
      throws IOException {
    List<String> prefixes = Topics.prefixes(bucket, partitions, topic, number);
    new LeftoverObjects(bucket.store(), bucket.calls(), bucket.layout(), topics.deleted(), report)
        .find(prefixes);
    return new LeftoverUploads(bucket.store(), bucket.calls(), report).find(prefixes);
  }
}
