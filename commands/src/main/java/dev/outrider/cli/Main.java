package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.outrider.export.ExportException;
import dev.outrider.format.CorruptException;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.inspect.ReadException;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.setup.SettingsException;
import dev.outrider.sidecar.StartException;
import dev.outrider.store.StoreException;
import java.io.IOException;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code outrider} command. */
@Command(
    name = "outrider",
    description = "A read accelerator for Kafka tiered storage.",
    synopsisSubcommandLabel = "COMMAND",
    versionProvider = Version.class,
    subcommands = {
      Serve.class,
      Check.class,
      Ls.class,
      Cat.class,
      Verify.class,
      Export.class,
      Prune.class
    },
    footer = "%nIn a checkout, there are also 'outrider demo' and 'outrider bench'.")
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  final Console console;

  private Main(Console console) {
    this.console = console;
  }

  public static void main(String[] args) {
    System.exit(commandLine(Console.system()).execute(args));
  }

  static CommandLine commandLine(Console console) {
    return new CommandLine(new Main(console))
        .setErr(new PrintWriter(console.err(), true, UTF_8))
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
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
            (thrown, command, parsed) -> {
              Throwable failure = Futures.cause(thrown);
              if (!isExpected(failure)) {
                throw thrown;
              }
              String advice =
                  failure instanceof TooLargeException ? "; raise prefetch.memory.budget" : "";
              command.getErr().println("outrider: " + Escapes.line(failure.getMessage() + advice));
              return failure instanceof SettingsException
                  ? CommandLine.ExitCode.USAGE
                  : CommandLine.ExitCode.SOFTWARE;
            });
  }

  /** Anything else is a bug, and keeps its stack trace. */
  private static boolean isExpected(Throwable failure) {
    return failure instanceof SettingsException
        || failure instanceof StartException
        || failure instanceof ReadException
        || failure instanceof ExportException
        || failure instanceof StoreException
        || failure instanceof CorruptException
        || failure instanceof UnsupportedSegmentException
        || failure instanceof TooLargeException
        || failure instanceof OverloadedException
        || failure instanceof IOException;
  }
}
