package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a command printed, and its exit status. */
record Ran(int status, String out, String err) {
  static Ran run(List<String> arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Main.commandLine(new Console(out, false, new PrintStream(err, true, UTF_8), false))
            .execute(arguments.toArray(String[]::new));
    return new Ran(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** Runs the words of a line, with settings. */
  static Ran run(String line, Map<String, String> settings) {
    return run(
        Stream.concat(
                Stream.of(line.split(" ")), settings.entrySet().stream().map(it -> "--set=" + it))
            .toList());
  }

  /** Returns the line of one of check's steps, with single spaces. */
  String step(String name) {
    return out.lines()
        .map(line -> line.replaceAll(" +", " "))
        .filter(line -> line.split(" ")[1].equals(name))
        .findFirst()
        .orElseThrow(() -> new AssertionError(name + " is not in " + out + err));
  }
}
