package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child JVM that writes to a log file, and cannot outlive this one. */
final class ForkedJvm implements AutoCloseable {
  private static final String LEAK_DETECTION = "io.netty.leakDetection.level";

  private final Process process;
  private final Path log;

  ForkedJvm(Path log, List<String> options, String classPath, List<String> mainAndArguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    // Native libraries get unpacked here. Not beside the log, which may be on a noexec mount.
    command.add(
        "-Djava.io.tmpdir=" + Files.createDirectories(Checkout.resolve("target/forked-tmp")));
    // Tests set this, and the demo and the benchmark do not.
    String leakDetection = System.getProperty(LEAK_DETECTION);
    if (leakDetection != null) {
      command.add("-D" + LEAK_DETECTION + "=" + leakDetection);
    }
    command.addAll(List.of("-XX:-UsePerfData", "-cp", classPath + File.pathSeparator + leash()));
    command.add(Leash.class.getName());
    command.addAll(mainAndArguments);
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
    builder.environment().keySet().removeIf(name -> name.matches("(AWS|GOOGLE|OUTRIDER)_.*"));
    builder.environment().putAll(EmbeddedS3.ENVIRONMENT);
    this.log = log;
    this.process = builder.start();
  }

  private static Path leash() throws IOException {
    try {
      return Path.of(Leash.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IOException(e);
    }
  }

  /** Waits until the log matches, and returns the match. Ends the process if it never does. */
  Matcher awaitLog(Pattern pattern) throws Exception {
    Matcher matcher = pattern.matcher("");
    try {
      Await.until(
          log.getFileName() + " says " + pattern,
          () -> {
            boolean alive = process.isAlive();
            if (matcher.reset(Files.readString(log, ISO_8859_1)).find()) {
              return true;
            }
            if (!alive) {
              throw failure();
            }
            return false;
          });
      return matcher;
    } catch (Exception e) {
      close();
      throw e;
    }
  }

  void awaitSuccess() throws IOException, InterruptedException {
    if (!process.waitFor(90, TimeUnit.SECONDS) || process.exitValue() != 0) {
      throw failure();
    }
  }

  private IOException failure() throws IOException {
    List<String> lines = Files.readAllLines(log, ISO_8859_1);
    List<String> tail = lines.subList(Math.max(0, lines.size() - 40), lines.size());
    return new IOException(log.getFileName() + " ends:\n" + String.join("\n", tail));
  }

  ProcessHandle process() {
    return process.toHandle();
  }

  /** Sends SIGTERM, waits for the process to end, and returns its exit status. */
  int stop() throws Exception {
    // Process.destroy would also close the child's input, which halts it at once.
    process.toHandle().destroy();
    Await.until(log.getFileName() + "'s process ends", () -> !process.isAlive());
    return process.exitValue();
  }

  /** Kills the process, and throws if its log tells of a leaked buffer. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    try (Stream<String> lines = Files.lines(log, ISO_8859_1)) {
      if (lines.anyMatch(line -> line.contains("LEAK:"))) {
        throw new IllegalStateException("Netty's leak detector has reported a buffer in " + log);
      }
    } catch (IOException gone) {
      // Whoever removed the folder has no more use for the log.
    }
  }

  /** Stops the process until the result is closed, or this one ends. */
  AutoCloseable freeze() throws IOException {
    Process holder =
        new ProcessBuilder(
                "sh",
                "-c",
                "kill -STOP $0; echo; read line; kill -CONT $0",
                Long.toString(process.pid()))
            .start();
    holder.getInputStream().readNBytes(1);
    return () -> {
      holder.getOutputStream().close();
      holder.waitFor();
    };
  }
}
