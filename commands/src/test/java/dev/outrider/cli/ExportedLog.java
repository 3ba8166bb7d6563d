package dev.outrider.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import dev.outrider.testkit.Rows;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/** Reads a partition's folder as a broker and its consumers would. */
record ExportedLog(Path folder, int partition) {
  /** An entry of a transaction index. */
  record Aborted(long producerId, long firstOffset, long lastOffset, long stableOffset) {
    boolean hides(RecordBatch batch) {
      return batch.isTransactional()
          && batch.producerId() == producerId
          && firstOffset <= batch.lastOffset()
          && batch.lastOffset() <= lastOffset;
    }
  }

  /** Returns all files with this suffix, joined in the order of their offsets. */
  byte[] joined(String suffix) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    for (String name : Folders.files(folder)) {
      if (name.endsWith(suffix)) {
        all.writeBytes(Files.readAllBytes(folder.resolve(name)));
      }
    }
    return all.toByteArray();
  }

  List<Long> baseOffsets(String suffix) throws IOException {
    return Folders.files(folder).stream()
        .filter(name -> name.endsWith(suffix))
        .map(name -> Long.parseLong(name.substring(0, 20)))
        .toList();
  }

  List<RecordBatch> batches() throws IOException {
    List<RecordBatch> batches = new ArrayList<>();
    MemoryRecords.readableRecords(ByteBuffer.wrap(joined(".log"))).batches().forEach(batches::add);
    return batches;
  }

  List<String> rows() throws IOException {
    return KafkaBatches.rows(partition, joined(".log"));
  }

  List<Aborted> aborted() throws IOException {
    List<Aborted> entries = new ArrayList<>();
    ByteBuffer index = ByteBuffer.wrap(joined(".txnindex"));
    while (index.hasRemaining()) {
      assertThat(index.getShort()).isZero();
      entries.add(new Aborted(index.getLong(), index.getLong(), index.getLong(), index.getLong()));
    }
    return entries;
  }

  List<String> committedRows() throws IOException {
    List<Aborted> aborted = aborted();
    List<String> rows = new ArrayList<>();
    for (RecordBatch batch : batches()) {
      if (!batch.isControlBatch() && aborted.stream().noneMatch(entry -> entry.hides(batch))) {
        batch.forEach(
            record ->
                rows.add(
                    Rows.of(
                        partition,
                        record.offset(),
                        Utils.toNullableArray(record.key()),
                        Utils.toNullableArray(record.value()))));
      }
    }
    return rows;
  }

  /** Returns every file under a folder, in a form that can be compared. */
  static Map<String, ByteBuffer> contentOf(Path folder) throws IOException {
    Map<String, ByteBuffer> files = new TreeMap<>();
    for (String name : Folders.files(folder)) {
      files.put(name, ByteBuffer.wrap(Files.readAllBytes(folder.resolve(name))));
    }
    return files;
  }
}
