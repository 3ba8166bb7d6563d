package dev.outrider.engine;

import static java.util.Objects.requireNonNull;

import dev.outrider.format.IndexKind;
import dev.outrider.format.SegmentKey;
import dev.outrider.loop.Cancellable;
import dev.outrider.loop.Futures;
import dev.outrider.memory.Lease;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.memory.Reservation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one of a segment's indexes into the budget, which it then counts against until it has been
 * sent.
 */
final class IndexReader {
  private final Parts parts;
  private final IndexKind kind;
  private final CompletableFuture<Optional<Lease>> result = new CompletableFuture<>();
  private Cancellable deadline = Cancellable.NOTHING;
  private MemoryBroker.@Nullable Waiter waiter;

  IndexReader(Parts parts, IndexKind kind) {
    this.parts = parts;
    this.kind = kind;
  }

  CompletableFuture<Optional<Lease>> start(SegmentKey segment) {
    deadline =
        parts
            .loop()
            .schedule(
                parts.options().readTimeout(),
                () -> fail(ExtentReader.timeout(parts.options(), waiter != null)));
    // The footer is not kept while waiting for memory, or waiters could hold any number of them.
    Futures.then(
        parts.metastore().footer(segment),
        footer -> reserve(segment, footer.index(kind)),
        this::fail);
    return result;
  }

  private void reserve(SegmentKey segment, @Nullable ByteBuffer index) {
    if (index == null || !index.hasRemaining()) {
      answer(index == null ? null : Lease.join(List.of()));
    } else if (!result.isDone()) {
      waiter =
          parts
              .memory()
              .reserveForDemand(index.remaining(), reservation -> fill(segment, reservation));
    }
  }

  private void fill(SegmentKey segment, Reservation reservation) {
    waiter = null;
    Futures.then(
        parts.metastore().footer(segment),
        footer -> {
          try (reservation) {
            ByteBuffer index = requireNonNull(footer.index(kind));
            Lease bytes = reservation.allocate(index.remaining());
            for (ByteBuffer page : bytes.views()) {
              page.put(0, index, index.position(), page.limit());
              index.position(index.position() + page.limit());
            }
            answer(bytes);
          }
        },
        failure -> {
          reservation.close();
          fail(failure);
        });
  }

  private void answer(@Nullable Lease bytes) {
    deadline.cancel();
    if (!result.complete(Optional.ofNullable(bytes)) && bytes != null) {
      bytes.close();
    }
  }

  private void fail(Throwable failure) {
    deadline.cancel();
    if (waiter != null) {
      waiter.cancel();
    }
    result.completeExceptionally(failure);
  }
}
