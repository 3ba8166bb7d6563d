package dev.outrider.probe;

import dev.outrider.store.StoreException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one step found.
 *
 * @param remedy what to do about a failure
 */
public record Step(String name, Status status, String detail, @Nullable String remedy) {
  public enum Status {
    OK,
    /** It works, but the operator should read the detail. */
    NOTICE,
    SKIPPED,
    FAILED;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static Step ok(String name, String detail) {
    return new Step(name, Status.OK, detail, null);
  }

  public static Step notice(String name, String detail) {
    return new Step(name, Status.NOTICE, detail, null);
  }

  public static Step skipped(String name, String why) {
    return new Step(name, Status.SKIPPED, why, null);
  }

  public static Step failed(String name, @Nullable String detail, String remedy) {
    return new Step(name, Status.FAILED, String.valueOf(detail), remedy);
  }

  /** {@code right} completes "give these credentials the right to". */
  public static Step failed(String name, StoreException failure, String right) {
    return failed(
        name,
        failure.getMessage(),
        switch (failure.kind()) {
          case THROTTLED -> "Try again when the store has less load";
          case UNAVAILABLE -> "Check the endpoint, and that this machine can reach it";
          case REFUSED, NOT_FOUND, WRONG_SIZE ->
              "Check the store's settings, and that these credentials may " + right;
        });
  }

  /** Joins what one step has found, which is failures or else notices. */
  public static Step worstOf(List<Step> findings) {
    List<Step> failures = findings.stream().filter(Step::hasFailed).toList();
    String name = findings.get(0).name();
    return failures.isEmpty()
        ? notice(name, findings.stream().map(Step::detail).collect(Collectors.joining(". ")))
        : failed(
            name,
            failures.stream().map(Step::detail).collect(Collectors.joining(". ")),
            failures.stream().map(Step::remedy).distinct().collect(Collectors.joining(". ")));
  }

  public boolean hasFailed() {
    return status == Status.FAILED;
  }

  /** Returns the detail and any remedy. */
  public String explanation() {
    return remedy == null ? detail : detail + ". " + remedy + ".";
  }
}
