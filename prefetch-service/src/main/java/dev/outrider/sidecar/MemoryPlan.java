package dev.outrider.sidecar;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import dev.outrider.engine.Budget;
import dev.outrider.setup.SettingsException;
import java.lang.management.ManagementFactory;
import java.util.List;

/** How a budget is divided, and what the JVM and its container must allow for it. */
public record MemoryPlan(long budgetBytes) {
  /**
   * Direct memory that Netty needs beside the budget, for sockets: at least, and with room to
   * spare.
   */
  private static final long MIN_SOCKET_BYTES = 32 << 20;

  private static final long SOCKET_BYTES = 128 << 20;

  /** For requests, connections, streams and the SDK. */
  private static final long BASE_HEAP_BYTES = 192 << 20;

  /** What the process keeps resident beside the budget in ordinary use. */
  private static final long RESIDENT_OVERHEAD_BYTES = 256 << 20;

  long metadataBytes() {
    return Budget.of(budgetBytes).metadataBytes();
  }

  long pageBytes() {
    return Budget.of(budgetBytes).pageBytes();
  }

  /**
   * The heap holds the metadata share, as much again in listings under way, and half that in
   * footers.
   */
  public List<String> jvmOptions() {
    return List.of(
        "-Xmx" + ((BASE_HEAP_BYTES + metadataBytes() * 5 / 2) >> 20) + "m",
        "-XX:MaxDirectMemorySize=" + ((pageBytes() + SOCKET_BYTES) >> 20) + "m");
  }

  /** Pages are allocated on first use, which is too late to find that they are refused. */
  void checkThisProcess() {
    HotSpotDiagnosticMXBean jvm =
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    long option =
        jvm == null ? 0 : Long.parseLong(jvm.getVMOption("MaxDirectMemorySize").getValue());
    // In a container, this is its limit.
    long machineBytes =
        ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
            ? system.getTotalMemorySize()
            : Long.MAX_VALUE;
    check(machineBytes, option > 0 ? option : Runtime.getRuntime().maxMemory());
  }

  void check(long machineBytes, long directBytes) {
    if (budgetBytes + RESIDENT_OVERHEAD_BYTES > machineBytes) {
      throw new SettingsException(
          "prefetch.memory.budget needs %d MiB with the JVM's own, but this container or machine has %d; lower it, or raise the memory limit"
              .formatted((budgetBytes + RESIDENT_OVERHEAD_BYTES) >> 20, machineBytes >> 20));
    }
    if (pageBytes() + MIN_SOCKET_BYTES > directBytes) {
      throw new SettingsException(
          "prefetch.memory.budget needs %d MiB of direct memory, but the JVM allows %d; lower it, or raise -XX:MaxDirectMemorySize in OUTRIDER_JAVA_OPTS"
              .formatted((pageBytes() + MIN_SOCKET_BYTES) >> 20, directBytes >> 20));
    }
  }
}
