package dev.outrider.e2e;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.outrider.testkit.Checkout;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The rules of docs/architecture.md. Maven alone would allow any library that a dependency brings
 * along.
 */
class ModulesIT {
  private static JavaClasses classesOf(String... modules) {
    return new ClassFileImporter()
        .importPaths(
            Arrays.stream(modules)
                .map(module -> Checkout.resolve(module + "/target/classes"))
                .toList());
  }

  private static String[] packages(String names) {
    return Arrays.stream(
            ("java javax org.jspecify " + names.replace("~", "dev.outrider.")).split(" "))
        .map(name -> name + "..")
        .toArray(String[]::new);
  }

  /** A tilde stands for "dev.outrider.". */
  @ParameterizedTest
  @CsvSource({
    "base, ~setup ~loop ~buffers io.vertx org.slf4j com.sun.security.auth.module",
    "memory-broker, ~memory ~loop",
    "segment-format, ~format ~buffers com.fasterxml.jackson com.github.luben.zstd",
    "stores/store-port, ~store ~buffers ~loop ~setup",
    "stores/store-http, ~store ~loop ~setup io.netty",
    "stores/store-azure, ~store ~loop ~setup com.azure reactor org.reactivestreams",
    "stores/store-s3, ~store ~loop ~setup software.amazon.awssdk org.reactivestreams",
    "stores/store-gcs, ~store ~buffers ~loop ~setup com.google.api com.google.auth",
    "stores/store-filesystem, ~store ~loop ~setup",
    "stores/disk-cache, ~disk ~download ~store ~loop ~memory ~format ~buffers ~collections ~setup org.slf4j",
    "chunk-downloader, ~download ~buffers ~store ~loop ~memory",
    "batch-cache, ~cache ~memory ~format com.github.benmanes.caffeine",
    "metastore, ~metastore ~download ~store ~loop ~memory ~format org.slf4j",
    "read-engine, ~engine ~disk ~settings ~setup ~buffers ~collections ~metastore ~cache ~download ~store ~loop ~memory ~format org.slf4j",
    "kafka-port, ~port ~engine ~metastore ~download ~loop ~memory ~format ~buffers ~collections ~setup io.vertx io.netty com.github.benmanes.caffeine org.apache.kafka org.slf4j",
    "kafka-plugin, ~kafka ~disk ~buffers ~collections ~settings ~engine ~metastore ~download ~store ~loop ~memory ~format ~setup io.vertx io.netty io.github.bucket4j org.apache.kafka org.slf4j",
  })
  void aModuleUsesOnlyWhatItMay(String module, String allowed) {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(packages(allowed))
        .check(classesOf(module));
  }

  @Test
  void theSidecarKeepsItsLibrariesAtItsEdge() {
    JavaClasses sidecar = classesOf("prefetch-service", "commands");
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("software.amazon..", "dev.outrider.kafka..", "dev.outrider.testkit..")
        .check(sidecar);
  }

  @Test
  void eachPackageOfTheEngineUsesOnlyThoseBelowIt() {
    List<String> order = List.of("read", "ahead", "pages", "verify");
    for (int i = 1; i < order.size(); i++) {
      noClasses()
          .that()
          .resideInAPackage("..engine." + order.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              order.stream().limit(i).map(above -> "..engine." + above).toArray(String[]::new))
          .check(classesOf("read-engine"));
    }
  }

  /** The broker's threads run the rest of the plugin. */
  @Test
  void onlyThePluginsClassesOnTheEnginesLoopSeeTheEngineOrALease() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.(HostedEngine|IndexStream)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(ReadEngine|Lease|RangeOutcome.*)")
        .check(classesOf("kafka-plugin"));
  }

  @Test
  void theFormatHasNoNetworkAndTheTestkitNoProductCode() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.net..", "java.nio.channels..")
        .check(classesOf("segment-format"));
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching("dev\\.outrider\\.(?!testkit\\.).*")
        .check(classesOf("testing/testkit"));
  }

  /** Otherwise the simulator would not be running the decisions, or could not replay a seed. */
  @Test
  void decisionsHaveNoClockThreadOrChanceOfTheirOwn() {
    noClasses()
        .that()
        .resideInAnyPackage("..engine..", "..metastore", "..cache", "..download", "..memory")
        .should()
        .callMethod(System.class, "nanoTime")
        .orShould()
        .callMethod(System.class, "currentTimeMillis")
        .orShould()
        .callMethod(Math.class, "random")
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(
            Thread.class, Executors.class, Random.class, ThreadLocalRandom.class, Instant.class)
        .check(
            classesOf(
                "read-engine", "metastore", "batch-cache", "chunk-downloader", "memory-broker"));
  }
}
