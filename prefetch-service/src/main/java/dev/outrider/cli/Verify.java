package dev.outrider.cli;

import dev.outrider.format.LogId;
import dev.outrider.inspect.Audit;
import dev.outrider.inspect.Finding;
import dev.outrider.inspect.ReadException;
import dev.outrider.inspect.Topics;
import dev.outrider.sidecar.BucketReader;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Checks that a bucket can be read. */
@Command(
    name = "verify",
    description =
        "Check every segment, and exit with 1 if anything is unreadable or there is none.")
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

  @Override
  int run(BucketReader bucket, Console console) throws IOException {
    List<LogId> logs = Topics.find(bucket, topic);
    List<Finding> findings = new ArrayList<>();
    Audit audit = new Audit(bucket, deep, findings::add);
    try (ProgressBar progress = new ProgressBar(console)) {
      audit.check(logs, progress::at);
    }
    long unreadable = findings.stream().filter(finding -> finding.kind().isUnreadable()).count();
    long unfinished = findings.stream().filter(it -> it.kind() == Finding.Kind.UNFINISHED).count();
    boolean empty = unreadable == 0 && audit.segments() == unfinished;
    boolean passed = unreadable == 0 && (allowEmpty || !empty);
    if (json) {
      JsonObject report =
          new JsonObject()
              .put("readable", passed)
              .put("empty", empty)
              .put("deep", deep)
              .put("logs", logs.size())
              .put("segments", audit.segments());
      console.report(
          report
                  .put("findings", new JsonArray(findings.stream().map(Verify::describe).toList()))
                  .encode()
              + "\n");
    } else {
      for (Finding finding : findings) {
        Object subject = finding.segment() == null ? finding.log() : finding.segment();
        console.report(
            Escapes.line(finding.kind().label() + ": " + subject + ": " + finding.detail()) + "\n");
      }
      console.report(
          "Partitions: %d. Segments: %d. Findings: %d, of which unreadable: %d.%s%n"
              .formatted(
                  logs.size(),
                  audit.segments(),
                  findings.size(),
                  unreadable,
                  deep ? "" : " Records were not checked; --deep does that."));
    }
    if (empty && !allowEmpty) {
      throw new ReadException(
          "nothing was checked: "
              + (logs.isEmpty() ? bucket.whyEmpty() : "no upload has finished")
              + "; check the bucket and the prefix, or add --allow-empty");
    }
    return passed ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  private static JsonObject describe(Finding finding) {
    return jsonOf(finding.log())
        .put("segment", finding.segment() == null ? null : finding.segment().name())
        .put("kind", finding.kind().label())
        .put("unreadable", finding.kind().isUnreadable())
        .put("detail", finding.detail());
  }
}
