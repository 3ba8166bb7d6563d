package dev.outrider.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class CustomFieldsTest {
  @Test
  void isKafkasTaggedFields() {
    CustomFields fields = new CustomFields(300L, "p/", "k");
    byte[] encoded = HexFormat.of().parseHex("03" + "0002d804" + "010303702f" + "0202026b");
    assertThat(fields.encode()).isEqualTo(encoded);
    assertThat(CustomFields.parse(encoded)).isEqualTo(fields);
    assertThat(CustomFields.parse(HexFormat.of().parseHex("02" + "010101" + "0901ff")))
        .isEqualTo(new CustomFields(null, "", null));
    assertThatThrownBy(() -> CustomFields.parse(Arrays.copyOf(encoded, 8)))
        .isInstanceOf(CorruptException.class);
  }
}
