package dev.outrider.buffers;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CursorTest {
  @Test
  void agreesWithOneBufferHoweverTheBytesAreCut() {
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      byte[] bytes = new byte[random.nextInt(60)];
      random.nextBytes(bytes);
      ByteBuffer whole = ByteBuffer.wrap(bytes.clone());
      List<ByteBuffer> parts = new ArrayList<>();
      for (int at = 0; at < bytes.length; at += parts.get(parts.size() - 1).remaining()) {
        parts.add(ByteBuffer.wrap(bytes, at, Math.min(random.nextInt(9), bytes.length - at)));
      }
      Cursor cursor = new Cursor(parts);
      for (int step = 0; step < 30; step++) {
        int at = random.nextInt(bytes.length + 1);
        int count = random.nextInt(20);
        int end = Math.min(at + count, bytes.length);
        byte[] expected = Arrays.copyOfRange(whole.array(), at, end);
        assertThat(cursor.seek(at).peek(count)).isEqualTo(expected);
        assertThat(cursor.duplicate().read(count)).isEqualTo(expected);
        assertThat(cursor.take(count).read(100)).isEqualTo(expected);
        assertThat(cursor.position()).isEqualTo(end);
        if (at + Long.BYTES + Integer.BYTES <= bytes.length) {
          assertThat(cursor.seek(at).readLong()).isEqualTo(whole.getLong(at));
          assertThat(cursor.readInt()).isEqualTo(whole.getInt(at + Long.BYTES));
        }
        byte[] written = new byte[count];
        random.nextBytes(written);
        cursor.seek(at).put(ByteBuffer.wrap(written));
        whole.put(at, written, 0, end - at);
        assertThat(bytes).isEqualTo(whole.array());
      }
    }
  }
}
