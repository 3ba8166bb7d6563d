package dev.outrider.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileWatchTest {
  @TempDir Path folder;

  @Test
  void reportsAChangeOnceAndOnlyWhenAllTheFilesHaveComeToRest() throws Exception {
    Path certificate = Files.writeString(folder.resolve("certificate"), "old");
    Path key = Files.writeString(folder.resolve("key"), "old");
    FileWatch watch = new FileWatch(List.of(certificate, key));
    assertThat(watch.poll()).isFalse();
    Files.writeString(certificate, "new");
    assertThat(watch.poll()).isFalse();
    Files.writeString(key, "new");
    assertThat(List.of(watch.poll(), watch.poll(), watch.poll()))
        .containsExactly(false, true, false);
    Files.delete(key);
    assertThat(List.of(watch.poll(), watch.poll(), watch.poll()))
        .containsExactly(false, true, false);
  }
}
