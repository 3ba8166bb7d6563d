package dev.outrider.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.outrider.setup.SmallFiles;
import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Helm chart, rendered without a cluster as the release "outrider" in the namespace "kafka". */
record Chart(Path source, Path folder) {
  static Chart in(Path folder) {
    return new Chart(Checkout.resolve("charts/outrider"), folder);
  }

  /** Returns a copy in which one file has other contents. */
  Chart with(String name, String contents) throws IOException {
    Path copy = Files.createTempDirectory(folder, "chart");
    try (Stream<Path> paths = Files.walk(source)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        Path target = copy.resolve(source.relativize(file));
        Files.createDirectories(target.getParent());
        Files.copy(file, target);
      }
    }
    Files.writeString(copy.resolve(name), contents);
    return new Chart(copy, folder);
  }

  Program template(String values, String... options) throws Exception {
    return helm(List.of("template", "outrider"), values, options);
  }

  /**
   * Lints and renders the chart, and returns its objects by kind, and those of the Kafka port as
   * "kafka KIND".
   */
  Map<String, JsonNode> render(String values, String... options) throws Exception {
    helm(List.of("lint"), values, options).succeeded();
    List<JsonNode> documents =
        new YAMLMapper()
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(template(values, options).succeeded())
            .readAll();
    return documents.stream()
        .filter(JsonNode::isObject)
        .collect(
            Collectors.toMap(
                document ->
                    (document.at("/metadata/name").asText().endsWith("-kafka") ? "kafka " : "")
                        + document.get("kind").asText(),
                document -> document));
  }

  /** Returns what Helm prints after an installation, which it does not do for a mere template. */
  String notes(String values) throws Exception {
    String printer =
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: notes}
        stringData: {notes: {{ include (print .Template.BasePath "/NOTES.txt") . | toJson }} }
        """;
    return with("templates/notes.yaml", printer)
        .render(values)
        .get("Secret")
        .at("/stringData/notes")
        .asText();
  }

  /** Writes the sidecar's file of rendered objects to {@code folder}, and returns its path. */
  Path settingsFile(Map<String, JsonNode> objects) throws IOException {
    return Files.writeString(
        folder.resolve("rendered"),
        objects.get("ConfigMap").at("/data/outrider.properties").asText());
  }

  Map<String, String> settings(Map<String, JsonNode> objects) throws IOException {
    return SmallFiles.properties(settingsFile(objects));
  }

  private Program helm(List<String> command, String values, String... options) throws Exception {
    Files.writeString(folder.resolve("values.yaml"), values);
    List<Object> words = new ArrayList<>(List.of("helm"));
    words.addAll(command);
    words.addAll(
        List.of(source, "--namespace=kafka", "--kube-version=1.33.0", "--values=values.yaml"));
    words.addAll(List.of(options));
    return Program.run(folder, words.toArray());
  }
}
