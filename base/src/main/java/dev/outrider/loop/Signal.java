package dev.outrider.loop;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Tasks that wait for the next time that something happens. Each runs once, however often added.
 */
public final class Signal {
  private final Set<Runnable> tasks = new LinkedHashSet<>();

  public void add(Runnable task) {
    tasks.add(task);
  }

  public void fire() {
    if (!tasks.isEmpty()) {
      List<Runnable> due = List.copyOf(tasks);
      tasks.clear();
      due.forEach(Runnable::run);
    }
  }
}
