package dev.outrider.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import dev.outrider.format.CustomFields;
import dev.outrider.testkit.Folders;
import dev.outrider.testkit.KafkaBatches;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs Jazzer on each parser from valid inputs. {@code -Dfuzz.runs} and {@code -Dfuzz.seed} search
 * further.
 */
@Tag("slow")
class FuzzTest {
  static Stream<Arguments> targets() {
    byte[] sizes = HexFormat.of().parseHex("000000030000000a01000a0000001e");
    return Stream.of(
        Arguments.of("keys", List.of(("p/" + FuzzTargets.SEGMENT.key(".log")).getBytes(UTF_8))),
        Arguments.of("manifest", List.of(FuzzTargets.MANIFEST)),
        Arguments.of("chunk-index", List.of(sizes, Zstd.compress(sizes))),
        Arguments.of(
            "indexes",
            List.of(
                HexFormat.of().parseHex("00000003000000600000000700000100"),
                "0\n2\n0 0\n1 5\n".getBytes(UTF_8))),
        Arguments.of(
            "batches",
            List.of(FuzzTargets.SEGMENT.bytes(), KafkaBatches.batch(1, false, 0, 2, 10, 0))),
        Arguments.of(
            "range", List.of("bytes=10-2000".getBytes(UTF_8), "bytes=2147483647-".getBytes(UTF_8))),
        Arguments.of("custom-metadata", List.of(new CustomFields(300L, "p/", "k").encode())));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("targets")
  @Timeout(value = 4, unit = TimeUnit.HOURS)
  void findsNothing(String target, List<byte[]> valid, @TempDir Path folder) throws Exception {
    Path corpus = Files.createDirectory(folder.resolve("corpus"));
    for (int i = 0; i < valid.size(); i++) {
      Files.write(corpus.resolve("valid-" + i), valid.get(i));
    }
    String runs = System.getProperty("fuzz.runs", "50000");
    Path log = folder.resolve("log");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-Dfuzz.target=" + target,
                "-cp",
                classPath(),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + FuzzTargets.class.getName(),
                "--instrumentation_includes=dev.outrider.**",
                "-seed=" + System.getProperty("fuzz.seed", "1"),
                "-runs=" + runs,
                "-timeout=60",
                corpus.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      int status = jazzer.waitFor();
      assertThat(status).as(Files.readString(log, ISO_8859_1)).isZero();
      assertThat(log).content(ISO_8859_1).contains("Done " + runs + " runs");
      assertThat(Folders.files(corpus))
          .as("inputs that reached new code")
          .hasSizeGreaterThan(valid.size() + 2);
    } finally {
      jazzer.destroyForcibly();
    }
  }

  /** Jazzer scans every class that it is given, so it gets only what the parsers use. */
  private static String classPath() {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(
            entry ->
                entry.matches(
                    ".*(/target/.*|/(jazzer|jackson|zstd|kafka-clients|slf4j-api|vertx-core|netty-(buffer|common))[^/]*)"))
        .collect(Collectors.joining(File.pathSeparator));
  }
}
