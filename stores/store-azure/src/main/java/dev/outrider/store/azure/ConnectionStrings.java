package dev.outrider.store.azure;

import static dev.outrider.setup.Values.require;

import java.net.URI;
import java.util.Map;
import java.util.TreeMap;

/** Reads a connection string. The library's own parser logs parts of one that it refuses. */
final class ConnectionStrings {
  /** The account that every emulator has. Microsoft publishes its key. */
  private static final Login.Key EMULATOR =
      new Login.Key(
          "devstoreaccount1",
          "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==");

  private ConnectionStrings() {}

  static Account parse(String text) {
    Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String field : text.split(";")) {
      if (!field.isBlank()) {
        String[] halves = field.strip().split("=", 2);
        require(halves.length == 2 && !halves[1].isEmpty(), "fields of the form NAME=VALUE;");
        fields.put(halves[0], halves[1]);
      }
    }
    if (Boolean.parseBoolean(fields.get("UseDevelopmentStorage"))) {
      URI host =
          Endpoint.parse(fields.getOrDefault("DevelopmentStorageProxyUri", "http://127.0.0.1"))
              .url();
      return new Account(
          URI.create(
              host.getScheme() + "://" + host.getHost() + ":10000/" + EMULATOR.accountName()),
          EMULATOR);
    }
    String given = fields.get("BlobEndpoint");
    Endpoint endpoint =
        given != null
            ? Endpoint.parse(given)
            : Endpoint.of(
                fields.getOrDefault("DefaultEndpointsProtocol", "https"),
                nameOf(fields),
                fields.getOrDefault("EndpointSuffix", Endpoint.PUBLIC_CLOUD));
    return new Account(endpoint.url(), loginOf(fields, endpoint));
  }

  private static Login loginOf(Map<String, String> fields, Endpoint endpoint) {
    String key = fields.get("AccountKey");
    String sas = fields.get("SharedAccessSignature");
    if (key != null) {
      require(sas == null, "an AccountKey or a SharedAccessSignature, but not both");
      return new Login.Key(nameOf(fields), Login.Key.checked(key));
    } else if (sas != null) {
      return Login.Sas.parse(sas);
    }
    return endpoint.sas() == null ? new Login.Anonymous() : endpoint.sas();
  }

  private static String nameOf(Map<String, String> fields) {
    String name = fields.getOrDefault("AccountName", "");
    require(!name.isEmpty(), "a connection string with an AccountName");
    return Account.name(name);
  }
}
