package dev.outrider.store.filesystem;

import static dev.outrider.store.Stores.failsAs;
import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.store.StoreException.Kind;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DiskThreadsTest {
  @AutoClose final DiskThreads threads = new DiskThreads("test", 1);
  private final CountDownLatch share = new CountDownLatch(1);

  private CompletableFuture<String> hang() {
    return threads.run(
        "hung",
        () -> {
          share.await();
          return "back";
        });
  }

  @Test
  void workThatIsCancelledInLineIsNeverDone() {
    List<String> done = new CopyOnWriteArrayList<>();
    CompletableFuture<String> hung = hang();
    threads.run("cancelled", () -> done.add("cancelled")).cancel(false);
    CompletableFuture<Boolean> next = threads.run("next", () -> done.add("next"));
    share.countDown();
    assertThat(hung.join()).isEqualTo("back");
    next.join();
    assertThat(done).containsExactly("next");
  }

  @Test
  void closingFailsAllThatWaits() {
    List<CompletableFuture<String>> waiting = List.of(hang(), hang());
    threads.close();
    waiting.forEach(request -> failsAs(Kind.UNAVAILABLE, request));
    assertThat(failsAs(Kind.UNAVAILABLE, hang())).contains("closed");
  }

  private String sortsAs(Kind kind, IOException failure) {
    return failsAs(
        kind,
        threads.run(
            "key",
            () -> {
              throw failure;
            }));
  }

  @Test
  void sortsTheSystemsErrors() {
    assertThat(sortsAs(Kind.REFUSED, new AccessDeniedException("/a"))).contains("/a", "mode");
    sortsAs(Kind.REFUSED, new FileSystemException("/a", null, "Read-only file system"));
    sortsAs(Kind.REFUSED, new IOException("No space left on device"));
    assertThat(sortsAs(Kind.UNAVAILABLE, new FileSystemException("/a", null, "Stale file handle")))
        .isEqualTo("key: the file system failed (Stale file handle)");
  }
}
