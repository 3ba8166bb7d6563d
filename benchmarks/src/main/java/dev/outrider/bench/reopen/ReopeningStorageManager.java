package dev.outrider.bench.reopen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.server.log.remote.storage.LogSegmentData;
import org.apache.kafka.server.log.remote.storage.RemoteLogSegmentMetadata;
import org.apache.kafka.server.log.remote.storage.RemoteStorageException;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager;
import org.apache.kafka.server.log.remote.storage.RemoteStorageManager.IndexType;
import org.jspecify.annotations.Nullable;

/**
 * Passes every call on to Outrider's plugin. A connection to its loopback port makes it close that
 * plugin and configure a new one. It then answers {@link #DONE}, or says what went wrong.
 */
public final class ReopeningStorageManager implements RemoteStorageManager {
  /** The one setting that is not passed on. */
  public static final String PORT = "reopen.port";

  public static final String DONE = "reopened";

  private static final String PLUGIN = "dev.outrider.kafka.OutriderRemoteStorageManager";

  private final Map<String, Object> settings = new HashMap<>();
  private volatile @Nullable RemoteStorageManager plugin;
  private volatile @Nullable ServerSocket listener;

  @Override
  public void configure(Map<String, ?> configs) {
    settings.putAll(configs);
    int port = Integer.parseInt(String.valueOf(settings.remove(PORT)));
    plugin = openPlugin();
    try {
      ServerSocket signals = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
      listener = signals;
      // It inherits the context class loader with which the broker calls a plugin.
      Thread thread = new Thread(() -> serve(signals), "reopen-plugin");
      thread.setDaemon(true);
      thread.start();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot listen on port " + port, e);
    }
  }

  private RemoteStorageManager openPlugin() {
    try {
      RemoteStorageManager opened =
          Class.forName(PLUGIN)
              .asSubclass(RemoteStorageManager.class)
              .getConstructor()
              .newInstance();
      opened.configure(settings);
      return opened;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot create " + PLUGIN, e);
    }
  }

  private void serve(ServerSocket signals) {
    while (!signals.isClosed()) {
      try (Socket signal = signals.accept()) {
        signal.getOutputStream().write(reopen().getBytes(UTF_8));
      } catch (IOException gone) {
        // The broker is stopping or the benchmark has hung up: there is no one left to tell.
      }
    }
  }

  private String reopen() {
    try {
      plugin().close();
      plugin = openPlugin();
      // Only a collection frees the old plugin's direct memory, which would count as resident.
      System.gc();
      return DONE;
    } catch (IOException | RuntimeException e) {
      return e.toString();
    }
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start)
      throws RemoteStorageException {
    return plugin().fetchLogSegment(metadata, start);
  }

  @Override
  public InputStream fetchLogSegment(RemoteLogSegmentMetadata metadata, int start, int end)
      throws RemoteStorageException {
    return plugin().fetchLogSegment(metadata, start, end);
  }

  @Override
  public InputStream fetchIndex(RemoteLogSegmentMetadata metadata, IndexType type)
      throws RemoteStorageException {
    return plugin().fetchIndex(metadata, type);
  }

  @Override
  public Optional<RemoteLogSegmentMetadata.CustomMetadata> copyLogSegmentData(
      RemoteLogSegmentMetadata metadata, LogSegmentData data) throws RemoteStorageException {
    return plugin().copyLogSegmentData(metadata, data);
  }

  @Override
  public void deleteLogSegmentData(RemoteLogSegmentMetadata metadata)
      throws RemoteStorageException {
    plugin().deleteLogSegmentData(metadata);
  }

  @Override
  public void close() throws IOException {
    try (ServerSocket signals = listener;
        RemoteStorageManager closing = plugin) {
      listener = null;
    }
  }

  private RemoteStorageManager plugin() {
    return requireNonNull(plugin, "the plugin has not been configured");
  }
}
