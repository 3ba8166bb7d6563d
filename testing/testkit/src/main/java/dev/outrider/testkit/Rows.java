package dev.outrider.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Spells records as the fixtures' {@code .tsv} files do: partition, offset, key, value hash. */
public final class Rows {
  private static final String NULL = "\\N";

  private Rows() {}

  public static List<String> read(Path tsv, int partition) throws IOException {
    return Files.readAllLines(tsv).stream()
        .filter(row -> row.startsWith(partition + "\t"))
        .toList();
  }

  public static String of(
      int partition, long offset, byte @Nullable [] key, byte @Nullable [] value) {
    return String.join(
        "\t",
        Integer.toString(partition),
        Long.toString(offset),
        key == null ? NULL : new String(key, UTF_8),
        value == null ? NULL : sha256(value));
  }

  private static String sha256(byte[] value) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(value));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
