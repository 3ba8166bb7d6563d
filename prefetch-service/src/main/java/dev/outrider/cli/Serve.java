package dev.outrider.cli;

import dev.outrider.sidecar.Sidecar;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs the sidecar until the process is told to stop. */
@Command(name = "serve", description = "Run the sidecar.")
final class Serve implements Callable<Integer> {
  @Mixin SettingsOptions settings = new SettingsOptions();

  @Override
  public Integer call() throws InterruptedException {
    Sidecar sidecar = Sidecar.start(settings.load());
    CountDownLatch stopped = new CountDownLatch(1);
    Runnable stop =
        () -> {
          sidecar.close();
          stopped.countDown();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop, "outrider-stop"));
    System.out.println(
        "Outrider is serving data on " + sidecar.dataUrl() + ", admin on " + sidecar.adminUrl());
    stopped.await();
    return CommandLine.ExitCode.OK;
  }
}
