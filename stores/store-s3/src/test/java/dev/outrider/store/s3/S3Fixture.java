package dev.outrider.store.s3;

import dev.outrider.store.Store;
import dev.outrider.store.Stores;
import dev.outrider.testkit.Bucket;
import dev.outrider.testkit.ScriptedServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** For each test, the real SDK against a server that answers as the test says. */
abstract class S3Fixture {
  @AutoClose ScriptedServer server;
  @AutoClose Store store;

  @BeforeEach
  void start() throws IOException {
    server = new ScriptedServer();
    open(Map.of());
  }

  void open(Map<String, String> more) {
    Map<String, String> settings =
        new Bucket("bucket", Path.of(""), server.endpoint()).pluginSettings();
    settings.putAll(more);
    Store opened = Stores.open(settings);
    if (store != null) {
      store.close();
    }
    store = opened;
  }

  static ScriptedServer.Answer error(int status, String code, String... headers) {
    return ScriptedServer.answer(
        status, "<Error><Code>" + code + "</Code><Message>hunter2</Message></Error>", headers);
  }

  String lastHeader(String name) {
    return server.received().get(server.received().size() - 1).headers().get(name);
  }
}
