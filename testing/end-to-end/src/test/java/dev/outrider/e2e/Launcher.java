package dev.outrider.e2e;

import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a command of {@code bin/outrider}'s main classes in a JVM of its own, to its end. */
final class Launcher {
  private Launcher() {}

  static Process start(Path folder, String mainClass, String... arguments) throws IOException {
    return prepare(folder, mainClass, arguments).start();
  }

  static ProcessBuilder prepare(Path folder, String mainClass, String... arguments)
      throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Checkout.resolve("config/jvm.options"),
                "-XX:TieredStopAtLevel=1",
                "-XX:MaxDirectMemorySize=512m",
                "-Doutrider.home=" + Checkout.resolve(""),
                "-cp",
                Checkout.classPath(mainClass.contains(".bench.") ? "benchmarks" : "commands"),
                mainClass));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command)
        .redirectOutput(folder.resolve("out").toFile())
        .redirectError(folder.resolve("err").toFile());
  }

  static Program run(Path folder, String mainClass, String... arguments) throws Exception {
    return Program.awaitEnd(folder, start(folder, mainClass, arguments));
  }
}
