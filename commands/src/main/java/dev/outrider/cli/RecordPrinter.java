package dev.outrider.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.outrider.format.PartitionId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Prints one line per record, as text or JSON. */
final class RecordPrinter {
  private final Console console;
  private final PartitionId partition;
  private final @Nullable JsonFactory json;

  RecordPrinter(Console console, PartitionId partition, boolean asJson) {
    this.console = console;
    this.partition = partition;
    this.json =
        asJson
            ? JsonFactory.builder()
                .configure(JsonWriteFeature.ESCAPE_NON_ASCII, console.outIsTerminal())
                .disable(
                    StreamWriteFeature.AUTO_CLOSE_TARGET, StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
                .build()
            : null;
  }

  void print(Record record) throws IOException {
    if (json == null) {
      console.out().write(Long.toString(record.offset()).getBytes(UTF_8));
      printField(record.key());
      printField(record.value());
    } else {
      try (JsonGenerator out = json.createGenerator(console.out())) {
        printJson(record, out);
      }
    }
    console.out().write('\n');
  }

  private void printField(@Nullable ByteBuffer bytes) throws IOException {
    console.out().write('\t');
    if (bytes == null) {
      console.out().write("\\N".getBytes(UTF_8));
    } else if (console.outIsTerminal()) {
      console.out().write(Escapes.bytes(bytes).getBytes(UTF_8));
    } else {
      console.out().write(Utils.toArray(bytes));
    }
  }

  private void printJson(Record record, JsonGenerator out) throws IOException {
    out.writeStartObject();
    out.writeStringField("topic", partition.topic());
    out.writeNumberField("partition", partition.number());
    out.writeNumberField("offset", record.offset());
    out.writeNumberField("timestamp", record.timestamp());
    printBytes("key", record.key(), out);
    printBytes("value", record.value(), out);
    out.writeArrayFieldStart("headers");
    for (Header header : record.headers()) {
      out.writeStartObject();
      out.writeStringField("key", header.key());
      printBytes("value", Utils.wrapNullable(header.value()), out);
      out.writeEndObject();
    }
    out.writeEndArray();
    out.writeEndObject();
  }

  private static void printBytes(String name, @Nullable ByteBuffer bytes, JsonGenerator out)
      throws IOException {
    if (bytes == null) {
      out.writeNullField(name);
      return;
    }
    try {
      out.writeStringField(name, UTF_8.newDecoder().decode(bytes.duplicate()).toString());
    } catch (CharacterCodingException binary) {
      out.writeBinaryField(name, Utils.toArray(bytes));
      out.writeStringField(name + "Encoding", "base64");
    }
  }
}
