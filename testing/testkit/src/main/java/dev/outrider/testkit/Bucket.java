package dev.outrider.testkit;

import java.net.URI;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** A bucket, the folder that holds its objects, and the address to reach it at. */
public record Bucket(String name, Path folder, URI endpoint) {
  /** Returns the same bucket as seen through a model. */
  public Bucket behind(S3Model model) {
    return new Bucket(name, folder, model.endpoint());
  }

  /** Returns settings for a sidecar on this bucket and on free ports. */
  public Map<String, String> sidecarSettings() {
    return new LinkedHashMap<>(
        Map.of(
            "s3.bucket",
            name,
            "s3.endpoint",
            endpoint.toString(),
            "s3.region",
            EmbeddedS3.REGION,
            "s3.path.style",
            "true",
            "http.port",
            "0",
            "http.token.file",
            Token.file(),
            "admin.port",
            "0"));
  }

  /** Returns settings for the plugin on this bucket, without their {@code rsm.config.}. */
  public Map<String, String> pluginSettings() {
    return new LinkedHashMap<>(
        Map.of(
            "storage.s3.bucket.name",
            name,
            "storage.s3.endpoint.url",
            endpoint.toString(),
            "storage.s3.region",
            EmbeddedS3.REGION,
            "storage.s3.path.style.access.enabled",
            "true",
            "sidecar.token.file",
            Token.file()));
  }
}
