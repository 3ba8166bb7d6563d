package dev.outrider.download;

import dev.outrider.loop.EventLoop;
import dev.outrider.store.ObjectStore;
import dev.outrider.store.RangeSink;
import dev.outrider.store.StoreException;
import dev.outrider.store.StoreException.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/** A bucket in memory on a simulated clock. Like a real one, it may answer after a cancel. */
public final class SimulatedStore implements ObjectStore {
  public enum Fault {
    NONE,
    CUT,
    DAMAGE,
    THROTTLE,
    /** The body of a range lies {@link Answer#shiftBytes} later in the object than it should. */
    SHIFT,
    STALE_LISTING,
    /** An empty page whose token leads to the same place again. */
    STUCK_LISTING,
    /** A first page that ignores where the listing was to start. */
    REWOUND_LISTING
  }

  /** {@code length} is -1 for a whole object, and {@code key} is a prefix for a listing. */
  public record Request(boolean isList, String key, long position, int length, long nanos) {}

  public record Answer(Duration delay, Fault fault, int shiftBytes) {
    public Answer(Duration delay, Fault fault) {
      this(delay, fault, 0);
    }

    public static Answer shifted(int bytes) {
      return new Answer(Duration.ofMillis(30), Fault.SHIFT, bytes);
    }

    public static Answer after(long millis) {
      return new Answer(Duration.ofMillis(millis), Fault.NONE);
    }
  }

  public final TreeMap<String, byte[]> objects = new TreeMap<>();
  public final List<Request> requests = new ArrayList<>();
  public Function<Request, Answer> answers = request -> Answer.after(30);
  public int pageKeys = 1000;
  private final EventLoop loop;
  private TreeMap<String, byte[]> stale = new TreeMap<>();

  public SimulatedStore(EventLoop loop) {
    this.loop = loop;
  }

  /** Fixes what stale listings will show. */
  public void snapshot() {
    stale = new TreeMap<>(objects);
  }

  public long count(Predicate<Request> match) {
    return requests.stream().filter(match).count();
  }

  @Override
  public CompletableFuture<RangeSink> read(String key, long position, RangeSink sink) {
    return answer(
        new Request(false, key, position, sink.length(), loop.nanoTime()),
        answer -> {
          Fault fault = answer.fault();
          byte[] object = object(key);
          if (position + sink.length() > object.length) {
            throw new StoreException(Kind.WRONG_SIZE, key + " is too short");
          }
          int length = fault == Fault.CUT ? sink.length() / 2 : sink.length();
          int from = (int) Math.min(object.length, Math.max(0, position + answer.shiftBytes()));
          byte[] bytes = Arrays.copyOfRange(object, from, from + length);
          if (fault == Fault.DAMAGE) {
            // Wider than a batch's header, so that it always reaches bytes under a CRC.
            for (int i = Math.max(0, length / 2 - 20); i < Math.min(length, length / 2 + 20); i++) {
              bytes[i] ^= 0x55;
            }
          }
          if (!sink.write(ByteBuffer.wrap(bytes)) || fault == Fault.CUT) {
            throw new StoreException(Kind.UNAVAILABLE, key + " was cut");
          }
          return sink;
        });
  }

  @Override
  public CompletableFuture<byte[]> readAll(String key, int maxBytes) {
    return answer(
        new Request(false, key, 0, -1, loop.nanoTime()),
        answer -> {
          Fault fault = answer.fault();
          if (fault == Fault.CUT) {
            throw new StoreException(Kind.UNAVAILABLE, key + " was cut");
          }
          byte[] object = object(key);
          if (object.length > maxBytes) {
            throw new StoreException(Kind.WRONG_SIZE, key + " is too long");
          }
          return Arrays.copyOf(object, fault == Fault.DAMAGE ? object.length / 2 : object.length);
        });
  }

  @Override
  public CompletableFuture<Page> list(String prefix, String startAfter, String token) {
    return answer(
        new Request(true, prefix, 0, -1, loop.nanoTime()),
        answer -> {
          Fault fault = answer.fault();
          String after = token != null ? token : fault == Fault.REWOUND_LISTING ? "" : startAfter;
          if (fault == Fault.STUCK_LISTING) {
            return new Page(List.of(), after);
          }
          List<ListedObject> keys =
              (fault == Fault.STALE_LISTING ? stale : objects)
                      .subMap(
                          after.compareTo(prefix) > 0 ? after : prefix,
                          false,
                          prefix + "\uffff",
                          false)
                      .entrySet()
                      .stream()
                      .limit(pageKeys)
                      .map(object -> new ListedObject(object.getKey(), object.getValue().length))
                      .toList();
          return new Page(keys, keys.size() == pageKeys ? keys.get(pageKeys - 1).key() : null);
        });
  }

  private byte[] object(String key) {
    byte[] object = objects.get(key);
    if (object == null) {
      throw new StoreException(Kind.NOT_FOUND, key + " does not exist");
    }
    return object;
  }

  private <T> CompletableFuture<T> answer(Request request, Function<Answer, T> respond) {
    requests.add(request);
    Answer answer = answers.apply(request);
    CompletableFuture<T> result = new CompletableFuture<>();
    loop.schedule(
        answer.delay(),
        () -> {
          try {
            if (answer.fault() == Fault.THROTTLE) {
              throw new StoreException(Kind.THROTTLED, "slow down");
            }
            result.complete(respond.apply(answer));
          } catch (StoreException e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }
}
