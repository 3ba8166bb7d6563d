package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;

/** A command's two output streams, and whether a person is looking at each. */
record Console(OutputStream out, boolean outIsTerminal, PrintStream err, boolean errIsTerminal) {
  /** The launcher says which streams are terminals. Without it, assume the cautious answers. */
  static Console system() {
    return new Console(
        // Not System.out, which would hide a full disk.
        new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 64 << 10),
        !"false".equals(System.getProperty("outrider.stdout.terminal")),
        System.err,
        Boolean.getBoolean("outrider.stderr.terminal"));
  }

  void print(String text) throws IOException {
    out.write(text.getBytes(UTF_8));
    out.flush();
  }

  /** Tells the user something on standard error, beside the command's output. */
  void note(String text) {
    err.println("outrider: " + Escapes.line(text));
  }

  /** As {@link #print}, for a command whose exit status counts even if nobody reads to the end. */
  void report(String text) throws IOException {
    try {
      print(text);
    } catch (IOException e) {
      if (!isUnread(e)) {
        throw e;
      }
    }
  }

  /** As in 'outrider cat | head': the reader has all that it wants. */
  static boolean isUnread(IOException failure) {
    return "Broken pipe".equals(failure.getMessage());
  }
}
