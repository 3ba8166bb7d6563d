package dev.outrider.format;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Leader epochs with the offset at which each began, in rising order of both. */
public record LeaderEpochs(List<Entry> entries) {
  /** Kafka's value for a record or log that has no epoch. */
  public static final int NONE = -1;

  public static final LeaderEpochs EMPTY = new LeaderEpochs(List.of());

  public record Entry(int epoch, long startOffset) {}

  public LeaderEpochs {
    entries = List.copyOf(entries);
    for (int i = 1; i < entries.size(); i++) {
      Entry before = entries.get(i - 1);
      Entry entry = entries.get(i);
      if (entry.epoch() <= before.epoch() || entry.startOffset() < before.startOffset()) {
        throw new CorruptException("leader epochs out of order: " + before + ", then " + entry);
      }
    }
  }

  public static LeaderEpochs of(Map<Integer, Long> startOffsets) {
    List<Entry> entries = new ArrayList<>();
    new TreeMap<>(startOffsets).forEach((epoch, start) -> entries.add(new Entry(epoch, start)));
    return new LeaderEpochs(entries);
  }

  /** Parses Kafka's checkpoint file: a version, a count, then an epoch and an offset per line. */
  public static LeaderEpochs parse(ByteBuffer file) {
    if (!file.hasRemaining()) {
      return EMPTY;
    }
    String[] words = US_ASCII.decode(file.duplicate()).toString().strip().split("\\s+");
    try {
      if (words.length < 2
          || !words[0].equals("0")
          || words.length != 2 + 2L * Integer.parseInt(words[1])) {
        throw new CorruptException("the leader-epoch index has a wrong version or count");
      }
      List<Entry> entries = new ArrayList<>();
      for (int i = 2; i < words.length; i += 2) {
        entries.add(new Entry(Integer.parseInt(words[i]), Long.parseLong(words[i + 1])));
      }
      return new LeaderEpochs(entries);
    } catch (NumberFormatException e) {
      throw new CorruptException("the leader-epoch index holds something other than numbers", e);
    }
  }

  /** Returns the epoch in which {@code offset} was written, or {@link #NONE} before the first. */
  public int epochAt(long offset) {
    int begun = begunBy(offset);
    return begun == 0 ? NONE : entries.get(begun - 1).epoch();
  }

  /** Returns the first offset after this one at which an epoch begins, or the largest long. */
  public long nextChange(long offset) {
    int begun = begunBy(offset);
    return begun == entries.size() ? Long.MAX_VALUE : entries.get(begun).startOffset();
  }

  private int begunBy(long offset) {
    return Sorted.countWhile(entries.size(), i -> entries.get(i).startOffset() <= offset);
  }

  public int latestEpoch() {
    return epochAt(Long.MAX_VALUE);
  }
}
