package dev.outrider.engine.pages;

import dev.outrider.format.ByteRange;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The claims on one segment, at most one of each holder. */
final class Claims {
  private final Map<Claim.Holder, Claim> byHolder = new LinkedHashMap<>();

  void put(Claim.Holder holder, Claim claim) {
    byHolder.put(holder, claim);
  }

  void remove(Claim.Holder holder) {
    byHolder.remove(holder);
  }

  Collection<Claim> all() {
    return byHolder.values();
  }

  boolean isEmpty() {
    return byHolder.isEmpty();
  }

  boolean overlap(ByteRange range) {
    for (Claim claim : byHolder.values()) {
      if (claim.range().overlaps(range)) {
        return true;
      }
    }
    return false;
  }

  /** Tells every holder that work has ended: with a failure, if that {@code affects} its claim. */
  void announce(Predicate<Claim> affects, @Nullable Throwable failure) {
    for (Map.Entry<Claim.Holder, Claim> held : new LinkedHashMap<>(byHolder).entrySet()) {
      // What one holder does on hearing this can end the claim of another.
      if (!byHolder.containsKey(held.getKey())) {
        continue;
      }
      if (failure != null && affects.test(held.getValue())) {
        held.getKey().failed(failure);
      } else {
        held.getKey().arrived();
      }
    }
  }
}
