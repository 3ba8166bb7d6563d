package dev.outrider.bench;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands of {@code bin/outrider} that exist only in a checkout. */
@Command(
    name = "outrider",
    subcommands = {Demo.class, Bench.class})
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    CommandLine commandLine =
        new CommandLine(new Main())
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  if (!Rig.isInterrupted()) {
                    command.getErr().println("\noutrider: " + failure);
                  }
                  return CommandLine.ExitCode.SOFTWARE;
                });
    System.exit(commandLine.execute(args));
  }
}
