package dev.outrider.check;

import dev.outrider.config.Settings;
import dev.outrider.format.BucketLayout;
import dev.outrider.probe.Sample;
import dev.outrider.probe.Step;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Judges a prefix that cannot be what was meant, by where the segments are. To correct it would
 * lose those that are stored under it already.
 */
public final class PrefixProbe {
  public static final String STEP = "prefix";

  private final ObjectStore store;
  private final BlockingCalls calls;
  private final String prefix;
  private final @Nullable String unquoted;

  public PrefixProbe(ObjectStore store, BlockingCalls calls, Settings settings) {
    this.store = store;
    this.calls = calls;
    this.prefix = settings.engineOptions().layout().prefix();
    this.unquoted = settings.unquotedPrefix();
  }

  /** {@code slip} says what is odd about the prefix. */
  public Step run(String slip) throws InterruptedIOException {
    try {
      Step split = split();
      if (split != null) {
        return split;
      }
      return hasSegments(prefix)
          ? Step.notice(STEP, slip + ". Segments are stored under it, so leave it as it is")
          : Step.failed(STEP, slip, "Correct it before the broker tiers anything under it");
    } catch (StoreException e) {
      return Step.failed(
          STEP,
          slip + ", and what is stored under it is unknown: " + e.getMessage(),
          "Correct it, unless segments are stored under it");
    }
  }

  /** Returns a failure if there are segments that only a broker finds under these settings. */
  public @Nullable Step split() throws InterruptedIOException {
    try {
      if (unquoted == null || !hasSegments(unquoted)) {
        return null;
      }
    } catch (StoreException e) {
      if (e.kind() == StoreException.Kind.REFUSED) {
        // The rights end at the prefix, so nothing was written beyond it either.
        return null;
      }
      throw e;
    }
    String found =
        "the quotes in key.prefix=%s are a part of it, but there are segments under %s, as Outrider 0.1 stored them"
            .formatted(prefix, unquoted.isEmpty() ? "the empty prefix" : unquoted);
    return hasSegments(prefix)
        ? Step.failed(
            STEP,
            found + ", and others under the prefix with its quotes",
            "Keep the setting, with which the plugin reads both, and move the objects from the first to the second. Until then, give a command either one as --set store.prefix")
        : Step.failed(STEP, found, "Remove the quotes in every broker's file");
  }

  private boolean hasSegments(String under) throws InterruptedIOException {
    return !Sample.list(store, calls, new BucketLayout(under)).segments().isEmpty();
  }
}
