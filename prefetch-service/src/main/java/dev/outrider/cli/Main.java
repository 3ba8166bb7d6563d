package dev.outrider.cli;

import dev.outrider.config.SettingsException;
import dev.outrider.sidecar.StartException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code outrider} command. */
@Command(
    name = "outrider",
    description = "A read accelerator for Kafka tiered storage.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {Serve.class},
    footer =
        "%nIn a checkout, 'outrider demo' replays a tiered topic with and without the sidecar.")
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setParameterExceptionHandler(
            (failure, args) -> {
              CommandLine command = failure.getCommandLine();
              String name = command.getCommandSpec().qualifiedName();
              command
                  .getErr()
                  .println("outrider: " + failure.getMessage() + "; see '" + name + " --help'");
              return CommandLine.ExitCode.USAGE;
            })
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (!(failure instanceof SettingsException || failure instanceof StartException)) {
                throw failure;
              }
              command.getErr().println("outrider: " + failure.getMessage());
              return failure instanceof SettingsException
                  ? CommandLine.ExitCode.USAGE
                  : CommandLine.ExitCode.SOFTWARE;
            });
  }
}
