package dev.outrider.http;

import dev.outrider.format.Damage;
import io.vertx.core.json.JsonObject;

/** The offsets that damage loses, as both the API's error and {@code verify} name them. */
public final class DamageJson {
  private DamageJson() {}

  public static JsonObject of(Damage damage) {
    return new JsonObject()
        .put("firstOffset", damage.firstOffset())
        .put("lastOffset", damage.lastOffset())
        .put("nextOffset", damage.nextOffset())
        .put("consumerOffset", damage.consumerOffset())
        .put("certain", damage.certain());
  }
}
