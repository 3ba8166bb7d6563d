package dev.outrider.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import io.vertx.core.json.JsonObject;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PayloadTest {
  @Test
  void aChunkOfJsonRecordsShrinksAboutThreeToOne() {
    ByteBuffer chunk = ByteBuffer.allocate(4 << 20);
    for (long offset = 6000; chunk.hasRemaining(); offset++) {
      byte[] value = Payload.JSON.value(3, offset);
      assertThat(new JsonObject(new String(value, US_ASCII)).getJsonArray("items")).isNotEmpty();
      chunk.put(value);
    }
    assertThat((double) chunk.capacity() / Zstd.compress(chunk.array()).length).isBetween(2.8, 3.2);
  }

  @ParameterizedTest
  @EnumSource
  void aValueMatchesOnlyUnchangedAndInItsOwnPlace(Payload payload) {
    byte[] value = payload.value(5, 1000);
    assertThat(payload.matches(value, 5, 1000)).isTrue();
    assertThat(payload.matches(value, 5, 1001)).isFalse();
    assertThat(payload.matches(value, 6, 1000)).isFalse();
    value[value.length - 1]++;
    assertThat(payload.matches(value, 5, 1000)).isFalse();
  }
}
