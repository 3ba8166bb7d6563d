package dev.outrider.port;

import dev.outrider.engine.FailureKind;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.Futures;
import java.util.Locale;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports a failed read to the operator, and chooses what its client is told. */
record Faults(KafkaPort.Observer observer) {
  private static final Logger LOG = LoggerFactory.getLogger(Faults.class);

  /** Reading on would skip records or mix two histories, so the client must stay where it is. */
  static final class Stop extends RuntimeException {
    private final String cause;

    Stop(String cause, String message) {
      super(message, null, false, false);
      this.cause = cause;
    }

    static Stop hole(long first, long last) {
      return new Stop(
          "missing_extent",
          "the bucket has no readable segment for the offsets " + first + "-" + last);
    }
  }

  /**
   * Neither error moves a consumer. Clients retry {@code KAFKA_STORAGE_ERROR} silently, so what
   * only an operator can mend is {@code CORRUPT_MESSAGE}, which they pass on to their program.
   */
  Errors report(PartitionId partition, Throwable wrapped) {
    Throwable failure = Futures.cause(wrapped);
    FailureKind kind = FailureKind.of(failure);
    String cause =
        failure instanceof Stop stop
            ? stop.cause
            : switch (kind) {
              case NOT_FOUND -> "no_such_segment";
              case REFUSED, UNAVAILABLE -> "store_unavailable";
              default -> kind.name().toLowerCase(Locale.ROOT);
            };
    observer.readFailed(partition, cause, String.valueOf(failure.getMessage()));
    // The log limits repeats by format, so each cause has its own.
    LOG.warn(
        cause + " for {} on the Kafka port: {}",
        partition,
        failure.getMessage(),
        cause.equals("internal") ? failure : null);
    return switch (kind) {
      case NOT_FOUND, REFUSED, UNAVAILABLE, OVERLOADED, OUT_OF_TURN -> Errors.KAFKA_STORAGE_ERROR;
      default -> Errors.CORRUPT_MESSAGE;
    };
  }
}
