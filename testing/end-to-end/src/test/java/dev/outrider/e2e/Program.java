package dev.outrider.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Runs a program to its end. */
record Program(int status, String out, String err) {
  /**
   * Starts a command in a folder, which gets its output. It is stopped after five minutes, whatever
   * becomes of the test.
   */
  static Process start(Path folder, Object... command) throws IOException {
    List<String> words =
        Stream.concat(Stream.of("timeout", "300"), Arrays.stream(command))
            .map(Object::toString)
            .toList();
    return new ProcessBuilder(words)
        .directory(folder.toFile())
        .redirectOutput(folder.resolve("out").toFile())
        .redirectError(folder.resolve("err").toFile())
        .start();
  }

  static Program run(Path folder, Object... command) throws Exception {
    return awaitEnd(folder, start(folder, command));
  }

  static Program awaitEnd(Path folder, Process process) throws Exception {
    try {
      return new Program(
          process.waitFor(),
          Files.readString(folder.resolve("out")),
          Files.readString(folder.resolve("err")));
    } finally {
      process.destroy();
    }
  }

  /** Returns the output of a program that must have succeeded. */
  String succeeded() {
    assertThat(status).as(out + err).isZero();
    return out;
  }
}
