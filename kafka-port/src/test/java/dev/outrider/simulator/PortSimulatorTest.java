package dev.outrider.simulator;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class PortSimulatorTest {
  @Test
  @Timeout(value = 4, unit = TimeUnit.HOURS)
  void everySeedKeepsEveryPromise() {
    Simulation.runSeeds(PortFollower::new);
  }
}
