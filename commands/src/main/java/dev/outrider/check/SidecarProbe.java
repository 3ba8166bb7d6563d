package dev.outrider.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.outrider.config.Settings;
import dev.outrider.config.SidecarSettings;
import dev.outrider.loop.Futures;
import dev.outrider.loop.vertx.VertxLoop;
import dev.outrider.probe.Step;
import dev.outrider.settings.BrokerSettings;
import dev.outrider.setup.PrivateSockets;
import dev.outrider.setup.SettingsException;
import dev.outrider.setup.TokenProof;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientAgent;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the sidecar whether it has the token and the keys, and reads the same bucket and prefix. One
 * that a broker's file names must answer. Otherwise nothing is known to rely on it, so it need not
 * run.
 */
public final class SidecarProbe {
  public static final String STEP = "sidecar";

  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_BODY_BYTES = 64 << 10;

  private record Answer(int status, JsonObject body, @Nullable String proof) {}

  private final Settings settings;
  private final boolean ofBroker;

  public SidecarProbe(Settings settings) {
    this.settings = settings;
    this.ofBroker = settings.broker() != null;
  }

  public Step run() {
    try (VertxLoop loop = new VertxLoop()) {
      BrokerSettings broker = settings.broker();
      if (broker != null && broker.bareSidecar().isPresent()) {
        return Step.failed(STEP, "the plugin would read by itself", broker.bareSidecar().get());
      }
      SidecarTarget target =
          broker == null
              ? SidecarTarget.of(settings, loop.vertx())
              : SidecarTarget.of(broker, loop.vertx());
      if (target == null) {
        return Step.skipped(
            STEP,
            ofBroker
                ? "the broker has no sidecar.url, so its plugin reads by itself"
                : "http.port is 0, so its address is not known");
      }
      try {
        Step distrust = distrust(loop, target);
        return distrust != null ? distrust : judge(target, ask(loop, target, about(target)));
      } catch (CompletionException e) {
        return unanswered(target, Futures.cause(e));
      }
    } catch (SettingsException e) {
      return Step.failed(STEP, e.getMessage(), "Correct that setting, or its file");
    }
  }

  /** Returns why the plugin would not trust what listens there, which is not told the token. */
  private @Nullable Step distrust(VertxLoop loop, SidecarTarget target) {
    if (target.isSocket()) {
      try {
        PrivateSockets.check(Path.of(target.url().getPath()));
      } catch (NoSuchFileException e) {
        // Nothing listens, which the request will show.
      } catch (AccessDeniedException e) {
        return Step.failed(
            STEP,
            "this user cannot reach " + target,
            "Run the sidecar, the broker and this command as one user, or give the socket's folder to a group that they share");
      } catch (IOException e) {
        return Step.failed(
            STEP,
            "anybody could be listening at " + target + ", because " + e.getMessage(),
            "Put the socket in a folder that is closed to others");
      }
    } else if (target.token() != null && !target.options().isSsl()) {
      TokenProof proof = new TokenProof(target.token());
      String challenge = proof.challenge();
      Answer answer =
          ask(
              loop,
              target,
              new RequestOptions()
                  .setURI(TokenProof.ROUTE)
                  .putHeader(TokenProof.HEADER, challenge));
      if (!proof.accepts(challenge, answer.proof())) {
        return answer.status() == 401 ? wrongToken(target) : foreign(target, answer);
      }
    }
    return null;
  }

  private RequestOptions about(SidecarTarget target) {
    RequestOptions request =
        new RequestOptions()
            .setURI("/v1/bucket")
            .putHeader("Outrider-Bucket", encode(settings.store().bucket()))
            .putHeader("Outrider-Prefix", encode(settings.engineOptions().layout().prefix()));
    return target.token() == null
        ? request
        : request.putHeader("Authorization", "Bearer " + target.token());
  }

  private static Answer ask(VertxLoop loop, SidecarTarget target, RequestOptions request) {
    URI url = target.url();
    if (target.isSocket()) {
      request.setServer(SocketAddress.domainSocketAddress(url.getPath()));
    } else {
      int usualPort = target.options().isSsl() ? 443 : 80;
      request.setHost(url.getHost()).setPort(url.getPort() < 0 ? usualPort : url.getPort());
    }
    HttpClientAgent client = loop.vertx().createHttpClient(target.options());
    try {
      return completedFuture(request)
          .thenComposeAsync(
              it ->
                  client
                      .request(it)
                      .compose(sent -> sent.send().compose(SidecarProbe::read))
                      .toCompletionStage(),
              loop)
          .orTimeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
          .join();
    } finally {
      // Vert.x would also close a client that nothing refers to, even while it is in use.
      client.close();
    }
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20");
  }

  /** What is not a small JSON object, and so not from a sidecar, counts as an empty one. */
  private static Future<Answer> read(HttpClientResponse response) {
    Promise<Answer> answer = Promise.promise();
    String proof = response.getHeader(TokenProof.HEADER);
    Answer foreign = new Answer(response.statusCode(), new JsonObject(), proof);
    Buffer body = Buffer.buffer();
    response
        .exceptionHandler(answer::tryFail)
        .handler(
            bytes -> {
              if (body.length() + bytes.length() <= MAX_BODY_BYTES) {
                body.appendBuffer(bytes);
              } else if (answer.tryComplete(foreign)) {
                response.request().connection().close();
              }
            })
        .endHandler(
            end -> {
              try {
                answer.tryComplete(new Answer(response.statusCode(), new JsonObject(body), proof));
              } catch (DecodeException e) {
                answer.tryComplete(foreign);
              }
            });
    return answer.future();
  }

  private Step judge(SidecarTarget target, Answer answer) {
    Object error = answer.body().getValue("error");
    String message = String.valueOf(answer.body().getValue("message"));
    if (answer.status() == 200
        && settings.store().bucket().equals(answer.body().getValue("bucket"))
        && answer.body().getValue("keys") instanceof JsonObject keys) {
      return judgeRunning(target, answer.body(), keys);
    } else if ("wrong_bucket".equals(error)) {
      return Step.failed(
          STEP,
          target + " refuses: " + message,
          "Start the sidecar with --broker-config, or correct whichever side is wrong");
    } else if ("unauthorized".equals(error)) {
      return wrongToken(target);
    } else if ("overloaded".equals(error)) {
      return Step.failed(STEP, target + " is overloaded: " + message, "Try again");
    }
    return foreign(target, answer);
  }

  /** It has read its settings and keys once, and they may have changed since. */
  private Step judgeRunning(SidecarTarget target, JsonObject about, JsonObject itsKeys) {
    List<String> lacking =
        settings.engineOptions().keys().fingerprints().entrySet().stream()
            .filter(key -> !key.getValue().equals(itsKeys.getValue(key.getKey())))
            .map(Map.Entry::getKey)
            .toList();
    if (!lacking.isEmpty()) {
      return Step.failed(
          STEP,
          target
              + " lacks the private key "
              + String.join(", ", lacking)
              + ", or has another of that id",
          "Give the sidecar the same keys, and restart it");
    }
    return Boolean.TRUE.equals(about.getValue("ready"))
        ? Step.ok(STEP, target + " answers, and reads the same bucket and prefix")
        : Step.failed(
            STEP, target + " is not ready: " + about.getValue("detail"), "See the sidecar's log");
  }

  private static Step wrongToken(SidecarTarget target) {
    return Step.failed(
        STEP,
        target + (target.token() == null ? " wants a token" : " refuses the token"),
        "Have the broker's sidecar.token.file and the sidecar's http.token.file hold the same one, and run a sidecar of this version");
  }

  private Step foreign(SidecarTarget target, Answer answer) {
    return Step.failed(
        STEP,
        "%s answers with status %d, and not as a sidecar's data port does in this version"
            .formatted(target, answer.status()),
        "Check " + addressSetting());
  }

  private Step unanswered(SidecarTarget target, Throwable failure) {
    boolean absent =
        failure instanceof ConnectException
            || (target.isSocket() && Files.notExists(Path.of(target.url().getPath())));
    if (absent) {
      return ofBroker
          ? Step.failed(
              STEP,
              "nothing listens at " + target,
              "Start the sidecar, correct sidecar.url, or remove that to run the plugin alone")
          : Step.skipped(STEP, "none is running at " + target);
    }
    boolean late = failure instanceof TimeoutException;
    if (!ofBroker && !late && settings.find(SidecarSettings.TLS_CLIENT_CA_FILE) != null) {
      return Step.skipped(
          STEP, target + " wants a client's certificate, which only --broker-config can supply");
    }
    return Step.failed(
        STEP,
        target
            + (late
                ? " has not answered within " + TIMEOUT.toSeconds() + " s"
                : " has not answered: " + failure.getMessage()),
        "Check " + addressSetting() + ", the TLS settings of both sides, and the sidecar's log");
  }

  private String addressSetting() {
    return ofBroker ? "the broker's sidecar.url" : "http.host, http.port and http.socket";
  }
}
