package dev.outrider.probe;

import dev.outrider.engine.EngineOptions;
import dev.outrider.format.CorruptException;
import dev.outrider.format.Manifest;
import dev.outrider.format.ObjectKind;
import dev.outrider.format.SegmentCipher;
import dev.outrider.format.SegmentKey;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.store.BlockingCalls;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.Retries;
import dev.outrider.store.StoreException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Reads a little of some segments, and judges them together. What is wrong with one segment, while
 * others can be read, says something about that segment and nothing about the settings.
 */
final class TrialReads {
  /** So many segments with one fault, and none without it, are no accident. */
  private static final int PATTERN = 2;

  private final ObjectStore store;
  private final BlockingCalls calls;
  private final EngineOptions options;

  private final List<StoreException> unanswered = new ArrayList<>();
  private final List<String> damaged = new ArrayList<>();
  private final List<String> gone = new ArrayList<>();
  private final Map<String, List<String>> lockedByKeyId = new TreeMap<>();
  private final Set<String> workingKeyIds = new TreeSet<>();
  private int downloaded;
  private int plain;

  TrialReads(ObjectStore store, BlockingCalls calls, EngineOptions options) {
    this.store = store;
    this.calls = calls;
    this.options = options;
  }

  /** Sends at most two GETs for each segment. */
  void read(List<SegmentKey> segments) throws InterruptedIOException {
    for (SegmentKey segment : segments) {
      // Each of these may have used up its deadline.
      if (unanswered.stream().filter(Retries::mayHelp).count() == PATTERN) {
        return;
      }
      try {
        read(segment);
        downloaded++;
      } catch (StoreException e) {
        switch (e.kind()) {
          case NOT_FOUND -> gone.add(e.getMessage());
          case WRONG_SIZE -> damaged.add(e.getMessage());
          case REFUSED, THROTTLED, UNAVAILABLE -> unanswered.add(e);
        }
      } catch (CorruptException e) {
        damaged.add(segment + ": " + e.getMessage());
      } catch (UnsupportedSegmentException e) {
        String keyId = e.keyId();
        if (keyId == null) {
          damaged.add(e.getMessage());
        } else {
          downloaded++;
          lockedByKeyId.computeIfAbsent(keyId, id -> new ArrayList<>()).add(e.getMessage());
        }
      }
    }
  }

  private void read(SegmentKey segment) throws InterruptedIOException {
    String manifestKey = options.layout().key(segment, ObjectKind.MANIFEST);
    byte[] json = calls.call(manifestKey, () -> store.readAll(manifestKey, Manifest.MAX_BYTES));
    Manifest manifest = Manifest.parse(segment, json, options.keys());
    SegmentCipher cipher = manifest.cipher();
    if (cipher == null) {
      plain++;
    } else {
      workingKeyIds.add(cipher.unwrap());
    }
    // Records are read in ranges, and may be archived or denied where a manifest is not.
    if (manifest.segmentBytes() > 0) {
      String logKey = options.layout().key(segment, ObjectKind.LOG);
      calls.call(logKey, () -> store.read(logKey, 0, 1));
    }
  }

  Step get() {
    if (downloaded == 0 && !unanswered.isEmpty()) {
      return Step.failed("get", unanswered.get(0), "read objects");
    } else if (downloaded == 0 && damaged.size() >= PATTERN) {
      return Step.failed(
          "get",
          "none of the segments tried can be read: " + damaged.get(0),
          "Run 'outrider verify', and check any proxy in front of the store");
    }
    String read = "read from " + downloaded + (downloaded == 1 ? " segment" : " segments");
    return Stream.of(
            unanswered.stream().map(Throwable::getMessage), damaged.stream(), gone.stream())
        .flatMap(faults -> faults)
        .findFirst()
        .map(fault -> Step.notice("get", read + "; see 'outrider verify' about " + fault))
        .orElse(Step.ok("get", read));
  }

  boolean anyOpened() {
    return plain > 0 || !workingKeyIds.isEmpty();
  }

  Step keys() {
    String oddOne = null;
    for (Map.Entry<String, List<String>> locked : lockedByKeyId.entrySet()) {
      oddOne = locked.getValue().get(0);
      if (!workingKeyIds.contains(locked.getKey())
          && (!anyOpened() || locked.getValue().size() >= PATTERN)) {
        return Step.failed(
            "keys",
            oddOne,
            "Name that key's file in encryption.private.keys, or in the broker's encryption.key.pairs, and restart");
      }
    }
    if (oddOne != null) {
      return Step.notice("keys", "other segments open, but " + oddOne);
    } else if (!workingKeyIds.isEmpty()) {
      return Step.ok("keys", "unwrapped segments' keys with " + String.join(", ", workingKeyIds));
    }
    return Step.skipped(
        "keys", plain > 0 ? "none of those segments is encrypted" : "no manifest could be read");
  }
}
