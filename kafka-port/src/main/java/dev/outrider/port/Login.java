package dev.outrider.port;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The SASL/PLAIN exchange of one connection. */
final class Login {
  private static final String MECHANISM = "PLAIN";

  private boolean hasAgreed;
  private boolean isDone;
  private @Nullable String failure;

  SaslHandshakeResponseData handshake(SaslHandshakeRequestData request, short version) {
    SaslHandshakeResponseData answer =
        new SaslHandshakeResponseData().setMechanisms(List.of(MECHANISM));
    if (version == 0) {
      throw new Refusal("its SASL is older than that of Kafka 1.0");
    } else if (hasAgreed) {
      return answer.setErrorCode(Errors.ILLEGAL_SASL_STATE.code());
    } else if (!request.mechanism().equals(MECHANISM)) {
      failure = "it asked for another SASL mechanism than PLAIN";
      return answer.setErrorCode(Errors.UNSUPPORTED_SASL_MECHANISM.code());
    }
    hasAgreed = true;
    return answer;
  }

  SaslAuthenticateResponseData authenticate(
      SaslAuthenticateRequestData request, Predicate<String> isPassword) {
    if (!hasAgreed || isDone) {
      throw new Refusal("it sent a password out of turn");
    }
    // The identity to act as, the user's name, and the password.
    String[] fields = new String(request.authBytes(), UTF_8).split("\0", -1);
    isDone = fields.length == 3 && isPassword.test(fields[2]);
    if (isDone) {
      return new SaslAuthenticateResponseData().setErrorMessage(null);
    }
    failure = "its password is not the sidecar's token";
    return new SaslAuthenticateResponseData()
        .setErrorCode(Errors.SASL_AUTHENTICATION_FAILED.code())
        .setErrorMessage("the password must be Outrider's token; any user name will do");
  }

  boolean isDone() {
    return isDone;
  }

  /** Returns why the connection ends after the current answer, or null if it goes on. */
  @Nullable String failure() {
    return failure;
  }
}
