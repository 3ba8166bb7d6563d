package dev.outrider.cli;

import static java.util.Objects.requireNonNull;

import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.SettingsException;
import dev.outrider.sidecar.MemoryPlan;
import java.nio.file.Files;
import picocli.CommandLine;

/** Prints the JVM's memory options for a command line. The launcher runs this first. */
public final class JvmOptions {
  private JvmOptions() {}

  public static void main(String[] args) {
    System.out.println(String.join(" ", new MemoryPlan(budgetBytes(args)).jvmOptions()));
  }

  private static long budgetBytes(String[] args) {
    SettingsOptions options = new SettingsOptions();
    try {
      new CommandLine(options)
          .setUnmatchedArgumentsAllowed(true)
          .setExpandAtFiles(false)
          .parseArgs(args);
      // A pipe can be read only once, and the command needs it more.
      options.file =
          options.file != null && Files.isRegularFile(options.file) ? options.file : null;
      return options.sources().budgetBytes();
    } catch (CommandLine.ParameterException | SettingsException e) {
      // The command itself will say what is wrong.
      return EngineSettings.MEMORY_BUDGET
          .parser()
          .apply(requireNonNull(EngineSettings.MEMORY_BUDGET.defaultValue()));
    }
  }
}
