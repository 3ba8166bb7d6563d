package dev.outrider.settings;

import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Spelling;
import dev.outrider.store.Backend;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Sorts the names among a broker's settings. Aiven's plugin ignores every name that it does not
 * know, so real files hold old and stray ones, which must not stop a broker. A misspelt one must:
 * it would send segments to the wrong place, or leave them unencrypted.
 */
final class BrokerNames {
  private static final String STORAGE = "storage.";

  /** Settings of Aiven's plugin, with the only values at which they ask for nothing more. */
  private static final Map<String, String> HARMLESS_ONLY_AS =
      Map.of(
          "segment.format", "kafka",
          "storage.aws.certificate.check.enabled", "true");

  private static final Pattern UNSUPPORTED = Pattern.compile("(iceberg|structure)\\b.*");

  /** An unknown name in one of these namespaces is a mistake, unless it is {@link #AIVENS}. */
  private static final Pattern OURS =
      Pattern.compile(
          "(sidecar|prefetch|key|chunk|compression|encryption|upload|custom|segment)\\b.*");

  /**
   * What that plugin has or had in those namespaces: its caches, and its single key pair. Its
   * README asks for GCS's default credentials, which people copy for stores that use theirs
   * unasked.
   */
  private static final Pattern AIVENS =
      Pattern.compile(
          "(chunk|segment\\.manifest|segment\\.indexes)\\.cache\\..+"
              + "|encryption\\.(public|private)\\.key\\.file|key\\.prefix\\.mask"
              + "|storage\\.\\w+\\.credentials\\.default");

  private static final Pattern KEY_FILE =
      Pattern.compile("encryption\\.key\\.pairs\\..+\\.(public|private)\\.key\\.file");

  private static final Pattern FROM_BROKER = Pattern.compile("(broker|node|cluster)\\.id");

  private static final Set<String> OF_ANY_STORE = namesWith(BrokerSettings.BACKENDS);

  private final Backend backend;
  private final Map<String, String> given;
  private final Set<String> inUse;

  BrokerNames(Backend backend, Map<String, String> given) {
    this.backend = backend;
    this.given = given;
    this.inUse = namesWith(List.of(backend));
  }

  private static Set<String> namesWith(List<Backend> backends) {
    Set<String> names = new HashSet<>(BrokerSettings.NAMES);
    names.addAll(BrokerSettings.PREFETCH);
    backends.forEach(one -> one.settings().forEach(setting -> names.add(setting.brokerName())));
    return names;
  }

  boolean isInUse(String name) {
    return inUse.contains(name) || KEY_FILE.matcher(name).matches();
  }

  static boolean isKnown(String name) {
    return OF_ANY_STORE.contains(name) || KEY_FILE.matcher(name).matches();
  }

  /**
   * Returns the names that have no effect.
   *
   * @throws SettingsException that begins with a name which cannot be let pass
   */
  List<String> ignored() {
    refuseAStoreThatWasNotChosen();
    List<String> ignored = new ArrayList<>();
    given.forEach(
        (name, text) -> {
          String harmless = appliesToThisStore(name) ? HARMLESS_ONLY_AS.get(name) : null;
          if (harmless == null
              ? UNSUPPORTED.matcher(name).matches()
              : !harmless.equalsIgnoreCase(text)) {
            throw new SettingsException(
                name + " asks for something that Outrider does not support; remove it");
          }
          if (harmless == null && !isInUse(name) && !FROM_BROKER.matcher(name).matches()) {
            refuseANearMiss(name);
            ignored.add(name + hint(name));
          }
        });
    return ignored;
  }

  private boolean appliesToThisStore(String name) {
    String namespace = name.substring(0, name.indexOf('.', STORAGE.length()) + 1);
    return !name.startsWith(STORAGE) || inUse.stream().anyMatch(one -> one.startsWith(namespace));
  }

  private void refuseAStoreThatWasNotChosen() {
    for (Backend other : BrokerSettings.BACKENDS) {
      String bucket = other.bucket().brokerName();
      if (!isSet(BrokerSettings.BACKEND.name())
          && !other.type().equals(backend.type())
          && isSet(bucket)) {
        throw new SettingsException(
            "%s is set, but %s is not; set that to %s"
                .formatted(bucket, BrokerSettings.BACKEND, other.brokerClassName()));
      }
    }
  }

  private void refuseANearMiss(String name) {
    if (OF_ANY_STORE.contains(name) || AIVENS.matcher(name).matches()) {
      return;
    }
    boolean ours = OURS.matcher(name).matches();
    String meant = Spelling.closest(name, inUse, 2);
    if (meant == null && ours) {
      meant = Spelling.closest(name, inUse, name.length() / 3);
    } else if (meant == null && name.startsWith(STORAGE)) {
      // Beside the setting that it resembles, such a name is only a leftover.
      Set<String> unset =
          inUse.stream()
              .filter(one -> one.startsWith(STORAGE) && !isSet(one) && sharesWords(name, one))
              .collect(Collectors.toSet());
      meant = Spelling.closest(name, unset, name.length() / 3);
    }
    if (ours || meant != null) {
      throw new SettingsException(
          name
              + " is not a setting of Outrider; "
              + (meant == null ? "correct or remove it" : "did you mean " + meant + "?"));
    }
  }

  /** All of a store's names begin alike, so a resemblance counts only if it goes beyond that. */
  private static boolean sharesWords(String name, String other) {
    return Stream.of(other.split("\\."))
        .skip(Math.min(2, other.split("\\.").length - 1))
        .anyMatch(name.toLowerCase(Locale.ROOT).substring(STORAGE.length())::contains);
  }

  /** Aiven's own examples have put "storage." before names that do not take it. */
  private String hint(String name) {
    String bare = name.startsWith(STORAGE) ? name.substring(STORAGE.length()) : "";
    return inUse.contains(bare) ? " (what counts is " + bare + ")" : "";
  }

  private boolean isSet(String name) {
    return !given.getOrDefault(name, "").isEmpty();
  }
}
