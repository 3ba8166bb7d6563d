package dev.outrider.store.azure;

import static dev.outrider.setup.Values.require;
import static dev.outrider.store.azure.AzureBackend.ACCOUNT_KEY;
import static dev.outrider.store.azure.AzureBackend.ACCOUNT_NAME;
import static dev.outrider.store.azure.AzureBackend.CONNECTION_STRING;
import static dev.outrider.store.azure.AzureBackend.ENDPOINT;
import static dev.outrider.store.azure.AzureBackend.SAS_TOKEN;

import dev.outrider.store.StoreSettings;
import java.net.URI;
import java.util.List;

/** Where a storage account's blob service is, and how to log in to it. */
record Account(URI url, Login login) {
  static String name(String text) {
    require(
        text.matches("\\p{Alnum}([\\p{Alnum}-]{0,61}\\p{Alnum})?"),
        "only the storage account's name, of letters and digits");
    return text;
  }

  static Account of(StoreSettings settings) {
    Account whole = settings.find(CONNECTION_STRING);
    if (whole != null) {
      List.of(ACCOUNT_NAME, ACCOUNT_KEY, SAS_TOKEN, ENDPOINT)
          .forEach(other -> settings.atMostOne(CONNECTION_STRING, other));
      return whole;
    }
    Endpoint endpoint = settings.find(ENDPOINT);
    if (endpoint == null) {
      endpoint = Endpoint.of("https", requiredName(settings), Endpoint.PUBLIC_CLOUD);
    }
    return new Account(endpoint.url(), loginOf(settings, endpoint));
  }

  private static Login loginOf(StoreSettings settings, Endpoint endpoint) {
    String key = settings.find(ACCOUNT_KEY);
    Login.Sas sas = settings.find(SAS_TOKEN);
    if (key != null) {
      return new Login.Key(requiredName(settings), key);
    } else if (sas != null) {
      return sas;
    } else if (endpoint.sas() != null) {
      return endpoint.sas();
    }
    // An endpoint alone is likelier a forgotten key than a wish to use the machine's identity.
    requiredName(settings);
    if (!endpoint.isConfidential()) {
      throw settings.invalid(
          ENDPOINT, "must begin with https:// unless there is an access key or a SAS token");
    }
    return new Login.Identity();
  }

  private static String requiredName(StoreSettings settings) {
    String name = settings.find(ACCOUNT_NAME);
    if (name == null) {
      throw settings.invalid(
          ACCOUNT_NAME,
          "is not set; set it, or %s, or only %s and %s"
              .formatted(
                  settings.nameOf(CONNECTION_STRING),
                  settings.nameOf(ENDPOINT),
                  settings.nameOf(SAS_TOKEN)));
    }
    return name;
  }
}
