package dev.outrider.e2e;

import dev.outrider.testkit.Bucket;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The contract, with what only S3 has. */
abstract class S3Contract extends StoreContract {
  abstract URI endpoint();

  @Override
  Address addressOf(String name) {
    Bucket bucket = new Bucket(name, folder, endpoint());
    Map<String, String> plugin = bucket.pluginSettings();
    plugin.put("storage.s3.multipart.upload.part.size", "5242880");
    return new Address(plugin, bucket.sidecarSettings());
  }

  @Test
  void uploadsWithChecksums() throws Exception {
    uploadOverwriteAndDelete(Map.of("storage.aws.checksum.check.enabled", "true"));
  }
}
