package dev.outrider.testkit;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** Runs another main class, and halts when the parent process closes this one's standard input. */
public final class Leash {
  private Leash() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Thread watcher = new Thread(Leash::haltWithParent, "leash");
    watcher.setDaemon(true);
    watcher.start();
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  private static void haltWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException broken) {
      // A broken pipe says the same as a closed one.
    }
    Runtime.getRuntime().halt(1);
  }
}
