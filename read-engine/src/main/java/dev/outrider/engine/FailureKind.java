package dev.outrider.engine;

import dev.outrider.format.CorruptException;
import dev.outrider.format.UnsupportedSegmentException;
import dev.outrider.loop.Futures;
import dev.outrider.metastore.OverloadedException;
import dev.outrider.metastore.TooLargeException;
import dev.outrider.store.StoreException;

/** Why a read failed, grouped by what its caller should do. Each host maps these once. */
public enum FailureKind {
  /** An object of the segment is not in the bucket. Asking again will not help. */
  NOT_FOUND,
  /** A second download was damaged too. Someone has to restore the object. */
  CORRUPT,
  /** The segment needs a key, or a format, that this engine lacks. */
  UNSUPPORTED,
  /** It can never fit in this budget. */
  TOO_LARGE,
  /** The store denies the credentials, or has no such bucket. Someone has to correct that. */
  REFUSED,
  /** The store is slow, throttling or failing. Ask again: what was downloaded is kept. */
  UNAVAILABLE,
  /** The engine is too busy, or closing. Ask again. */
  OVERLOADED,
  /** Other fetches have the memory. Ask again at once, which keeps the place in line. */
  OUT_OF_TURN,
  /** A bug. */
  INTERNAL;

  public static FailureKind of(Throwable wrapped) {
    Throwable failure = Futures.cause(wrapped);
    if (failure instanceof StoreException store) {
      return switch (store.kind()) {
        case NOT_FOUND -> NOT_FOUND;
        case WRONG_SIZE -> CORRUPT;
        case REFUSED -> REFUSED;
        case THROTTLED, UNAVAILABLE -> UNAVAILABLE;
      };
    } else if (failure instanceof CorruptException) {
      return CORRUPT;
    } else if (failure instanceof UnsupportedSegmentException) {
      return UNSUPPORTED;
    } else if (failure instanceof TooLargeException) {
      return TOO_LARGE;
    } else if (failure instanceof OutOfTurnException) {
      return OUT_OF_TURN;
    }
    return failure instanceof OverloadedException ? OVERLOADED : INTERNAL;
  }
}
