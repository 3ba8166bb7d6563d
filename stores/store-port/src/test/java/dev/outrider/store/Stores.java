package dev.outrider.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.outrider.setup.Setting;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What the tests of every back end need. */
public final class Stores {
  private Stores() {}

  /** Opens the store that the plugin's settings describe. */
  public static Store open(Map<String, String> pluginSettings) {
    String name = pluginSettings.getOrDefault("storage.backend.class", "S3Storage");
    Backend backend =
        Backend.all().stream()
            .filter(one -> one.brokerClassName().endsWith(name))
            .findFirst()
            .orElseThrow();
    StoreSettings settings = new StoreSettings(backend, Setting::brokerName);
    for (Setting<?> setting : backend.settings()) {
      if (pluginSettings.containsKey(setting.brokerName())) {
        settings.give(
            setting, setting.brokerName(), pluginSettings.get(setting.brokerName()), "the test");
      }
    }
    settings.check();
    return settings.open();
  }

  public static CompletableFuture<byte[]> read(
      ObjectStore store, String key, int from, int length) {
    byte[] bytes = new byte[length];
    return store
        .read(key, from, new RangeSink(List.of(ByteBuffer.wrap(bytes)), 0, length))
        .thenApply(sink -> bytes);
  }

  public static Part whole(byte[] bytes) {
    return new Part(1, 0, List.of(ByteBuffer.wrap(bytes)));
  }

  /** Returns a part of an object, in two buffers. */
  public static Part part(byte[] object, int number, int partBytes) {
    int from = (number - 1) * partBytes;
    int length = Math.min(partBytes, object.length - from);
    ByteBuffer all = ByteBuffer.wrap(object);
    return new Part(
        number,
        from,
        List.of(all.slice(from, length / 2), all.slice(from + length / 2, length - length / 2)));
  }

  /** Checks the kind of a failure, and returns its message. */
  public static String failsAs(StoreException.Kind kind, CompletableFuture<?> request) {
    Throwable failure = catchThrowable(request::join);
    assertThat(failure)
        .cause()
        .isInstanceOfSatisfying(
            StoreException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
    return failure.getCause().getMessage();
  }
}
