package dev.outrider.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.outrider.settings.EngineSettings;
import dev.outrider.setup.Setting;
import dev.outrider.setup.SettingsException;
import dev.outrider.store.Backend;
import dev.outrider.testkit.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @TempDir Path folder;

  private static Object ofStore(Settings settings, String name) {
    return settings
        .store()
        .find(
            settings.store().backend().settings().stream()
                .filter(one -> name.equals(one.sidecarName()))
                .findFirst()
                .orElseThrow());
  }

  private static List<Setting<?>> everySetting() {
    List<Setting<?>> all = new ArrayList<>(SidecarSettings.byName().values());
    Backend.all().stream()
        .flatMap(backend -> backend.settings().stream())
        .filter(one -> one.sidecarName() != null)
        .forEach(
            one ->
                all.add(
                    Setting.of(
                        one.sidecarName(), one.defaultValue(), one.parser(), one.description())));
    return all;
  }

  private static Settings with(String name, String value) {
    Map<String, String> overrides = new HashMap<>(Map.of("s3.bucket", "b"));
    overrides.put(name, value);
    return Settings.load(new Sources(null, null, Map.of(), overrides));
  }

  @Test
  void theEnvironmentOverridesTheFileAndSetOverridesBoth() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("f"), "s3.bucket=file\nstore.prefix=file\ns3.region=file\n");
    Settings settings =
        Settings.load(
            new Sources(
                file,
                null,
                Map.of("OUTRIDER_STORE_PREFIX", "env", "OUTRIDER_S3_REGION", "env"),
                Map.of("s3.region", "set")));
    assertThat(
            List.of(
                settings.store().bucket(),
                settings.engineOptions().layout().prefix(),
                ofStore(settings, "s3.region")))
        .containsExactly("file", "env", "set");
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-16, '', is not in UTF-8",
    "ISO-8859-1, \u00fc, is not in UTF-8",
    "UTF-8, \u00a0, <U+00A0>"
  })
  void namesWhatIsWrongWithAFileThatItCannotTakeAsItIs(String charset, String before, String cause)
      throws IOException {
    Path file = Files.write(folder.resolve("f"), (before + "s3.bucket=b").getBytes(charset));
    assertThatThrownBy(() -> Settings.load(new Sources(file, null, Map.of(), Map.of())))
        .hasMessageContaining(cause);
  }

  @Test
  void readsAFileAsAnEditorSavedIt() throws IOException {
    String text =
        "\uFEFFs3.bucket = b  \r\n\r\ns3.path.style=TRUE \r\ns3.endpoint=http://127.0.0.1:9000/\r\nstore.prefix=z\u00fcrich/\r\ns3.region=\r\n";
    Settings settings =
        Settings.load(
            new Sources(Files.writeString(folder.resolve("f"), text), null, Map.of(), Map.of()));
    assertThat(settings.store().bucket()).isEqualTo("b");
    assertThat(ofStore(settings, "s3.path.style")).isEqualTo(true);
    assertThat(ofStore(settings, "s3.endpoint")).hasToString("http://127.0.0.1:9000");
    assertThat(settings.engineOptions().layout().prefix()).isEqualTo("z\u00fcrich/");
    assertThat(ofStore(settings, "s3.region")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "256MiB,256",
    "256mb,256",
    "256 M,256",
    "256Mi,256",
    "1G,1024",
    "0.5GiB,512",
    "2097152,2"
  })
  void readsSizes(String text, long mib) {
    assertThat(with("prefetch.memory.budget", text).get(EngineSettings.MEMORY_BUDGET))
        .isEqualTo(mib << 20);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "prefetch.memory.budget|256|with a unit",
        "prefetch.memory.budget|lots|from 1MiB",
        "prefetch.stream.idle.timeout|30|with a unit",
        "prefetch.enabled|yes|true or false",
        "http.port|70000|0 to 65535",
        "http.host|0.0.0.0|set http.token.file",
        "http.host|127.0.0.1|set http.token.file",
        "http.port|9480|set http.token.file",
        "s3.prefix|a/|rename it to store.prefix",
        "s3.request.timeout|1s|rename it to store.request.timeout",
        "s3.bucket|\"b\"|has quotes",
        "http.tls.key.file|key.pem|needs http.tls.certificate.file",
        "http.tls.client.ca.file|ca.pem|needs http.tls.certificate.file",
        "encryption.private.keys|k1=secret.pem|does not exist",
        "encryption.private.keys|k1=/keys/k.pem|the id k1 names a file that does not exist (/keys/k.pem)",
        "encryption.private.keys|-----BEGIN secret==|ID=FILE",
        "encryption.private.keys|secret.pem|ID=FILE",
        "store.request.timeout|10|with a unit",
        "s3.endpoint|http://localhost/?sig=secret|?***",
        "log.format|xml|text or json",
        "log.level|loud|error or warn or info or debug",
        "s3.bucket|s3://b/prefix|store.prefix",
        "s3.bucket|''|is not set",
        "s3.endpoint|localhost:9000|a URL such as",
        "s3.endpoint|http://me:secret@localhost|***@",
        "prefetch.memory.buget|1GiB|did you mean prefetch.memory.budget?",
        "colour|red|docs/configuration.md",
      })
  void refusesInOneLineThatNamesTheSettingAndTheFix(String name, String value, String fix) {
    assertThatThrownBy(() -> new Access(with(name, value)))
        .isInstanceOf(SettingsException.class)
        .message()
        .contains(name, fix)
        .doesNotContain("secret")
        .hasLineCount(1);
  }

  @Test
  void refusesAMisspeltVariableButNotThoseOfKubernetes() {
    Map<String, String> bucket = Map.of("s3.bucket", "b");
    assertThatThrownBy(
            () -> Settings.load(new Sources(null, null, Map.of("OUTRIDER_HTTP_PROT", "1"), bucket)))
        .hasMessageContaining("did you mean OUTRIDER_HTTP_PORT?");
    Map<String, String> kubernetes =
        Map.of("OUTRIDER_PORT", "tcp://x", "OUTRIDER_SERVICE_HOST", "x");
    assertThat(
            Settings.load(new Sources(null, null, kubernetes, bucket))
                .get(SidecarSettings.HTTP_PORT))
        .isEqualTo(9480);
  }

  @Test
  void aRemovedVariableIsRefusedWithItsReplacement() {
    assertThatThrownBy(
            () ->
                Settings.load(
                    new Sources(null, null, Map.of("OUTRIDER_S3_PREFIX", "a/"), Map.of())))
        .hasMessageContaining("rename it to OUTRIDER_STORE_PREFIX");
  }

  @Test
  void refusesTheSettingsOfAStoreThatWasNotChosenAndMisspeltVariablesOfAny() {
    assertThatThrownBy(
            () ->
                Settings.load(
                    new Sources(null, null, Map.of("OUTRIDER_STORE_KIND", "x"), Map.of())))
        .hasMessageContaining("unknown setting OUTRIDER_STORE_KIND");
    for (Backend backend : Backend.all()) {
      String variable = Sources.variableOf(backend.type() + ".colour");
      assertThatThrownBy(
              () -> Settings.load(new Sources(null, null, Map.of(variable, "x"), Map.of())))
          .hasMessageContaining("unknown setting " + variable);
      if (!backend.type().equals("s3")) {
        String bucket = backend.bucket().sidecarName();
        assertThatThrownBy(
                () -> Settings.load(new Sources(null, null, Map.of(), Map.of(bucket, "abc"))))
            .hasMessageContainingAll(bucket, "set store.type=" + backend.type());
      }
    }
  }

  @Test
  void theLaunchersLookAtTheBudgetNeedsNoOtherSetting() throws IOException {
    Path file = Files.writeString(folder.resolve("f"), "store.type=gcs\nprefetch.memory.budget=1G");
    Path absent = folder.resolve("absent");
    Map<String, String> environment = Map.of("OUTRIDER_PREFETCH_MEMORY_BUDGET", "2G");
    assertThat(
            Stream.of(
                    new Sources(file, absent, Map.of(), Map.of()),
                    new Sources(file, absent, environment, Map.of()),
                    new Sources(file, absent, environment, Map.of("prefetch.memory.budget", "3G")))
                .map(sources -> sources.budgetBytes() >> 30))
        .containsExactly(1L, 2L, 3L);
  }

  @Test
  void anyAddressIsAllowedWithATokenOrMutualTlsButNotWithTlsAlone() {
    Map<String, String> open =
        new HashMap<>(
            Map.of(
                "s3.bucket",
                "b",
                "http.host",
                "0.0.0.0",
                "http.tls.certificate.file",
                "c",
                "http.tls.key.file",
                "k"));
    assertThatThrownBy(() -> new Access(Settings.load(new Sources(null, null, Map.of(), open))))
        .hasMessageContaining("needs a credential");
    for (String guard : List.of("OUTRIDER_HTTP_TOKEN_FILE", "OUTRIDER_HTTP_TLS_CLIENT_CA_FILE")) {
      assertThat(
              new Access(Settings.load(new Sources(null, null, Map.of(guard, "f"), open)))
                  .address()
                  .getAddress()
                  .isAnyLocalAddress())
          .isTrue();
    }
  }

  @Test
  void aDefaultBoundGivesWayButTwoGivenOnesMustAgree() {
    assertThat(with("prefetch.chunk.max", "4KiB").get(EngineSettings.RANGE_MIN)).isEqualTo(4096);
    Map<String, String> crossed =
        Map.of("s3.bucket", "b", "prefetch.window.min", "2MiB", "prefetch.window.max", "1MiB");
    assertThatThrownBy(() -> Settings.load(new Sources(null, null, Map.of(), crossed)))
        .hasMessageContaining("is above prefetch.window.max");
  }

  @Test
  void theManualAndTheSampleFileShowEverySettingWithItsDefault() throws IOException {
    String manual = Files.readString(Checkout.resolve("docs/configuration.md"));
    Path sample = Checkout.resolve("config/outrider.properties");
    for (Setting<?> setting : everySetting()) {
      boolean hasDefault = setting.defaultValue() != null && !setting.defaultValue().isEmpty();
      assertThat(manual)
          .contains(
              "| `"
                  + setting.name()
                  + "` |"
                  + (hasDefault ? " `" + setting.defaultValue() + "` |" : ""));
      assertThat(manual.replaceAll("`|\\[|]\\([^)]*\\)", ""))
          .containsPattern(
              Pattern.quote("| " + setting.name() + " |")
                  + "[^|]*"
                  + Pattern.quote("| " + setting.description() + " |"));
      assertThat(sample)
          .content()
          .contains(setting.name() + "=" + (hasDefault ? setting.defaultValue() + "\n" : ""));
    }
    String sidecarRows =
        manual.substring(manual.indexOf("## Sidecar"), manual.indexOf("## Plugin"));
    assertThat(
            Pattern.compile("(?m)^\\| `([a-z0-9.]+)` \\|")
                .matcher(sidecarRows)
                .results()
                .map(row -> row.group(1)))
        .containsExactlyInAnyOrderElementsOf(everySetting().stream().map(Setting::name).toList());
    assertThat(Settings.load(new Sources(sample, null, Map.of(), Map.of())).store().bucket())
        .isNotEmpty();
  }
}
