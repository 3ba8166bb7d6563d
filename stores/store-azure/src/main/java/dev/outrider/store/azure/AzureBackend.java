package dev.outrider.store.azure;

import static dev.outrider.setup.Values.require;

import dev.outrider.setup.Setting;
import dev.outrider.setup.Values;
import dev.outrider.store.Backend;
import dev.outrider.store.Store;
import dev.outrider.store.StoreSettings;
import dev.outrider.store.http.ProxySettings;

/** The settings of a container in Azure Blob Storage. */
public final class AzureBackend extends Backend {
  private static final int MIN_BLOCK_BYTES = 100 << 10;

  static final Setting<String> CONTAINER =
      Setting.of(
          "azure.container",
          "storage.azure.container.name",
          null,
          AzureBackend::containerName,
          "The container's name.");
  static final Setting<String> ACCOUNT_NAME =
      Setting.of(
          "azure.account.name",
          "storage.azure.account.name",
          null,
          Account::name,
          "The storage account. Without a key or a SAS token, the process's Azure identity is used.");
  static final Setting<String> ACCOUNT_KEY =
      Setting.of(
              "azure.account.key",
              "storage.azure.account.key",
              null,
              Login.Key::checked,
              "One of that account's access keys. It is used in preference to a SAS token.")
          .asSecret();
  static final Setting<Login.Sas> SAS_TOKEN =
      Setting.of(
              "azure.sas.token",
              "storage.azure.sas.token",
              null,
              Login.Sas::parse,
              "A shared access signature for the container or the account.")
          .asSecret();
  static final Setting<Account> CONNECTION_STRING =
      Setting.of(
              "azure.connection.string",
              "storage.azure.connection.string",
              null,
              ConnectionStrings::parse,
              "A connection string, instead of the account's name, key, SAS token and endpoint.")
          .asSecret();
  static final Setting<Endpoint> ENDPOINT =
      Setting.of(
              "azure.endpoint",
              "storage.azure.endpoint.url",
              null,
              Endpoint::parse,
              "The URL of the account's blob service, which may end in a SAS token.")
          .asSecret();
  static final Setting<Integer> BLOCK_BYTES =
      Setting.brokerOnly(
          "storage.azure.upload.block.size",
          "26214400",
          Values.whole(MIN_BLOCK_BYTES, Integer.MAX_VALUE));
  static final ProxySettings PROXY = new ProxySettings("azure");

  /** For {@link java.util.ServiceLoader}. */
  public AzureBackend() {
    super(
        "azure",
        "io.aiven.kafka.tieredstorage.storage.azure.AzureBlobStorage",
        CONTAINER,
        BLOCK_BYTES,
        PROXY.after(
            CONTAINER,
            ACCOUNT_NAME,
            ACCOUNT_KEY,
            SAS_TOKEN,
            CONNECTION_STRING,
            ENDPOINT,
            BLOCK_BYTES));
  }

  private static String containerName(String text) {
    require(
        text.matches("\\$?[a-z0-9-]{1,63}"),
        "only the container's name, of small letters, digits and dashes");
    return text;
  }

  @Override
  public Store open(StoreSettings settings) {
    return new AzureStore(settings);
  }
}
