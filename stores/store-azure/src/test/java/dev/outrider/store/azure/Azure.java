package dev.outrider.store.azure;

import dev.outrider.setup.Setting;
import dev.outrider.store.StoreSettings;
import dev.outrider.testkit.ScriptedServer;

/** Settings for these tests, and answers as the service gives them. */
final class Azure {
  /** "hunter2!", which no message may show. */
  static final String KEY = "aHVudGVyMiE=";

  static final String SAS = "sv=2026-02-06&sp=rwdl&sig=hunter2%3D";

  private Azure() {}

  /** Takes lines of NAME=VALUE, with the plugin's names less their "storage.". */
  static StoreSettings settings(String... lines) {
    AzureBackend backend = new AzureBackend();
    StoreSettings settings = new StoreSettings(backend, Setting::brokerName);
    settings.give(AzureBackend.CONTAINER, "container", "tiered", "the test");
    for (String line : lines) {
      String[] halves = ("storage." + line).split("=", 2);
      Setting<?> setting =
          backend.settings().stream()
              .filter(one -> one.brokerName().equals(halves[0]))
              .findFirst()
              .orElseThrow();
      settings.give(setting, halves[0], halves[1], "the test");
    }
    settings.check();
    return settings;
  }

  static ScriptedServer.Answer success(ScriptedServer.Received request) {
    String receipt = "x-ms-request-id: 1";
    return switch (request.method()) {
      case "PUT" -> ScriptedServer.answer(201, "", receipt);
      case "DELETE" -> ScriptedServer.answer(202, "", receipt);
      default ->
          ScriptedServer.answer(
              200,
              request.target().contains("comp=list") ? listing("", blob("a")) : "bytes",
              receipt);
    };
  }

  static String error(String code, String detail) {
    return "\uFEFF<?xml version=\"1.0\" encoding=\"utf-8\"?><Error><Code>%s</Code><Message>hunter2</Message><AuthenticationErrorDetail>%s</AuthenticationErrorDetail></Error>"
        .formatted(code, detail);
  }

  static String listing(String nextMarker, String... entries) {
    return "\uFEFF<?xml version=\"1.0\" encoding=\"utf-8\"?><EnumerationResults ContainerName=\"tiered\"><MaxResults>1000</MaxResults><Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>"
        .formatted(String.join("\n", entries), nextMarker);
  }

  static String blob(String name) {
    return entry(name, "");
  }

  static String entry(String name, String moreProperties) {
    return "<Blob><Name>%s</Name><Properties><Etag>0x1</Etag>%s<Content-Length>3</Content-Length><Content-Encoding /></Properties><OrMetadata /></Blob>"
        .formatted(name, moreProperties);
  }
}
