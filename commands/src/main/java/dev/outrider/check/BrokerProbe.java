package dev.outrider.check;

import dev.outrider.config.BrokerFile;
import dev.outrider.engine.ReadEngine;
import dev.outrider.format.KeyRing;
import dev.outrider.probe.Step;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.Slips;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Looks in a broker's file for what would keep it from starting, or from tiering. */
public final class BrokerProbe {
  public static final String STEP = "broker";

  private static final String ENABLE = "remote.log.storage.system.enable";
  private static final String CLASS_NAME = "remote.log.storage.manager.class.name";
  private static final String CLASS_PATH = "remote.log.storage.manager.class.path";
  private static final String LISTENER = "remote.log.metadata.manager.listener.name";
  private static final String PLUGIN = "dev.outrider.kafka.OutriderRemoteStorageManager";

  /** Stands for the jars that the plugin needs beside its own. */
  private static final String ENGINE = ReadEngine.class.getName();

  private final BrokerFile file;
  private final KeyRing keys;
  private final List<Step> findings = new ArrayList<>();

  public BrokerProbe(BrokerFile file, KeyRing keys) {
    this.file = file;
    this.keys = keys;
  }

  /** Returns one step with all that is wrong, since each try may cost a restart of the broker. */
  public Step run() {
    for (Runnable look : List.<Runnable>of(this::tiering, this::plugin, this::listener)) {
      try {
        look.run();
      } catch (SettingsException e) {
        findings.add(Step.notice(STEP, "not checked: " + e.getMessage()));
      }
    }
    try {
      var unused = file.plugin().activeKey(keys);
    } catch (SettingsException e) {
      fail(String.valueOf(e.getMessage()), "Correct that key pair");
    }
    return findings.isEmpty()
        ? Step.ok(
            STEP, "tiering is on, and the plugin's class, its keys and the listener are there")
        : Step.worstOf(findings);
  }

  private void tiering() {
    String enabled = file.value(ENABLE);
    if (!enabled.equalsIgnoreCase("true")) {
      fail(describe(ENABLE, enabled) + ", so nothing is tiered", "Set it to true");
    }
  }

  private void plugin() {
    String name = file.value(CLASS_NAME);
    String path = file.value(CLASS_PATH);
    String remedy =
        "Unpack the plugin into a folder of its own, and set " + CLASS_PATH + "=FOLDER/*";
    boolean isOurs = name.equals(PLUGIN);
    if (!isOurs
        && (name.isEmpty()
            || name.toLowerCase(Locale.ROOT).contains("outrider")
            || (!path.isEmpty() && copiesOf(name, path) == 0))) {
      fail(
          describe(CLASS_NAME, name) + ", and the broker has no such class",
          "Set it to " + PLUGIN + ", or correct " + CLASS_PATH);
    } else if (!isOurs) {
      findings.add(Step.notice(STEP, "the broker runs another plugin, " + name));
    } else if (path.isEmpty()) {
      fail(
          CLASS_PATH + " is not set, and among Kafka's own jars the plugin's clash with them",
          remedy);
    } else if (copiesOf(PLUGIN, path) == 0 || copiesOf(ENGINE, path) == 0) {
      fail(
          describe(CLASS_PATH, path) + ", where this user does not find the plugin's jars", remedy);
    } else if (copiesOf(PLUGIN, path) > 1 || copiesOf(ENGINE, path) > 1) {
      fail(describe(CLASS_PATH, path) + ", which has the plugin more than once", remedy);
    }
  }

  /** As in Kafka, an entry is a jar, a folder of classes, or a folder of jars and a star. */
  private static int copiesOf(String className, String classPath) {
    try {
      List<URL> urls = new ArrayList<>();
      for (String entry : classPath.split(File.pathSeparator)) {
        File named =
            new File(entry.endsWith("/*") ? entry.substring(0, entry.length() - 1) : entry);
        File[] files =
            entry.endsWith("/*")
                ? named.listFiles((folder, name) -> name.matches("(?i).*\\.jar"))
                : new File[] {named};
        for (File one : files == null ? new File[0] : files) {
          urls.add(one.getCanonicalFile().toURI().toURL());
        }
      }
      try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), null)) {
        return Collections.list(loader.findResources(className.replace('.', '/') + ".class"))
            .size();
      }
    } catch (IOException e) {
      return 0;
    }
  }

  /**
   * Kafka's own metadata manager finds the broker by that listener, or by an address of its own.
   */
  private void listener() {
    String name = file.value(LISTENER);
    if (name.isEmpty()) {
      String prefix = or(file.value("remote.log.metadata.manager.impl.prefix"), "rlmm.config.");
      String manager = file.value("remote.log.metadata.manager.class.name");
      if ((manager.isEmpty() || manager.endsWith(".TopicBasedRemoteLogMetadataManager"))
          && Stream.of("common.client", "producer")
              .allMatch(
                  client ->
                      file.value(prefix + "remote.log.metadata." + client + ".bootstrap.servers")
                          .isEmpty())) {
        fail(
            LISTENER + " is not set, so the broker cannot keep track of tiered segments",
            "Set it to one of " + listeners());
      }
    } else if (!listeners().contains(name.toUpperCase(Locale.ROOT))) {
      fail(
          describe(LISTENER, name) + ", which is none of the broker's listeners",
          "Set it to one of " + listeners());
    }
  }

  private List<String> listeners() {
    List<String> names =
        new ArrayList<>(
            namesIn(
                or(file.value("advertised.listeners"), or(file.value("listeners"), "PLAINTEXT"))));
    names.removeAll(namesIn(file.value("controller.listener.names")));
    return names;
  }

  private static List<String> namesIn(String list) {
    return Stream.of(list.split(","))
        .map(entry -> entry.trim().replaceFirst("://.*", "").toUpperCase(Locale.ROOT))
        .toList();
  }

  private static String or(String value, String ifEmpty) {
    return value.isEmpty() ? ifEmpty : value;
  }

  private static String describe(String name, String value) {
    return name
        + (value.isEmpty()
            ? " is not set"
            : " is " + value + Slips.in(value).map(phrase -> " (it " + phrase + ")").orElse(""));
  }

  private void fail(String detail, String remedy) {
    findings.add(Step.failed(STEP, detail, remedy));
  }
}
