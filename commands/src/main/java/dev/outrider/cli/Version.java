package dev.outrider.cli;

import dev.outrider.setup.Release;
import picocli.CommandLine;

/** What {@code --version} prints. */
final class Version implements CommandLine.IVersionProvider {
  @Override
  public String[] getVersion() {
    return new String[] {"outrider " + Release.version()};
  }
}
