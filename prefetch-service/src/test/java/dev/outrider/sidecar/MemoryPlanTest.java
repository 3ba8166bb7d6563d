package dev.outrider.sidecar;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class MemoryPlanTest {
  private static final long MIB = 1 << 20;

  @Test
  void refusesABudgetThatTheContainerOrTheJvmCannotHold() {
    MemoryPlan plan = new MemoryPlan(256 * MIB);
    plan.check(512 * MIB, 256 * MIB);
    assertThatThrownBy(() -> plan.check(511 * MIB, 256 * MIB))
        .hasMessageContaining(
            "needs 512 MiB with the JVM's own, but this container or machine has 511");
    assertThatThrownBy(() -> plan.check(512 * MIB, 255 * MIB))
        .hasMessageContaining("MaxDirectMemorySize");
  }
}
