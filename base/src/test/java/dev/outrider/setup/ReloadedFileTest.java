package dev.outrider.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadedFileTest {
  @Test
  void followsAFileAndPassesOverABrokenOrMissingOne(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("token"), "0123456789abcdef");
    ReloadedFile<String> token = new ReloadedFile<>(file, SmallFiles::token);
    Files.writeString(file, "half");
    assertThat(token.get()).isEqualTo("0123456789abcdef");
    Files.delete(file);
    assertThat(token.get()).isEqualTo("0123456789abcdef");
    Files.writeString(file, "0123456789abcdefg");
    assertThat(token.get()).isEqualTo("0123456789abcdefg");
  }
}
