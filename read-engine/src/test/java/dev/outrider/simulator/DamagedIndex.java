package dev.outrider.simulator;

import dev.outrider.testkit.SyntheticSegment;
import dev.outrider.testkit.SyntheticSegment.Batch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * An offset index as a broker might have had it on its disk.
 *
 * @param stored what was tiered
 * @param loadable what a broker must get back: the same, without any part of an entry at its end
 * @param misleads whether an entry is false and yet may look sound
 */
record DamagedIndex(byte[] stored, byte[] loadable, boolean misleads) {
  static DamagedIndex none(SyntheticSegment segment) {
    byte[] sound = segment.offsetIndex();
    return new DamagedIndex(sound, sound, false);
  }

  /** Has an entry for each batch but the first, so that small segments have several to spoil. */
  static DamagedIndex draw(SyntheticSegment segment, int segmentBytes, Random random) {
    List<Batch> batches = segment.batches();
    int count = batches.size() - 1;
    if (count < 1) {
      return none(segment);
    }
    ByteBuffer file = ByteBuffer.allocate(8 * (count + random.nextInt(2) * random.nextInt(4)));
    for (Batch batch : batches.subList(1, batches.size())) {
      file.putInt((int) (batch.lastOffset() - segment.startOffset())).putInt(batch.position());
    }
    boolean misleads = false;
    // Two entries that are false by the same distance are what a displaced body looks like.
    boolean mayLeadPast = true;
    for (int left = random.nextInt(4); left > 0; left--) {
      int at = 8 * random.nextInt(count);
      int other = 8 * random.nextInt(count);
      int offset = file.getInt(at);
      int position = file.getInt(at + 4);
      int kind = random.nextInt(mayLeadPast ? 9 : 5);
      switch (kind) {
        case 0 -> file.putLong(at, 0);
        case 1 -> file.putLong(at, file.getLong(other));
        case 2 -> file.putInt(at + 4, segmentBytes + random.nextInt(100));
        case 3 -> file.putInt(at, offset + 1 + random.nextInt(6));
        case 4 -> file.putInt(at + 4, position - 1 - random.nextInt(100));
        case 5 -> file.putInt(at, Math.max(0, offset - 1 - random.nextInt(6)));
        case 6 -> file.putInt(at + 4, random.nextInt(segmentBytes));
        case 7 -> file.putInt(at + 4, file.getInt(other + 4));
        default -> file.putInt(at + 4, position + 1 + random.nextInt(100));
      }
      misleads |= kind > 2;
      mayLeadPast &= kind < 5;
    }
    int raggedBytes = random.nextInt(4) == 0 ? random.nextInt(8) : 0;
    return new DamagedIndex(
        Arrays.copyOf(file.array(), file.capacity() + raggedBytes), file.array(), misleads);
  }
}
