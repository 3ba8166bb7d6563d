package dev.outrider.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Stands in front of an {@link EmbeddedS3}, adds latency and faults, and counts what passes.
 *
 * <p>It sends objects from the server's folder itself, with {@code sendfile}, because S3Proxy would
 * take as much CPU as the code being measured. Every other request is passed on.
 */
public final class S3Model implements AutoCloseable {
  private final EmbeddedS3 s3;
  private final Queue<ServerSocket> listeners = new ConcurrentLinkedQueue<>();
  private final URI endpoint;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "s3-model");
            thread.setDaemon(true);
            return thread;
          });
  private final Random random = new Random(1);
  private final Queue<S3Request> requests = new ConcurrentLinkedQueue<>();
  private final AtomicLong bytesSent = new AtomicLong();
  private volatile S3Latency latency = S3Latency.NONE;
  private volatile Function<S3Request, S3Fault> faults = request -> S3Fault.NONE;

  public S3Model(EmbeddedS3 s3) throws IOException {
    this.s3 = s3;
    this.endpoint =
        listen(
            "http",
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1024)
                .socket());
  }

  public URI endpoint() {
    return endpoint;
  }

  /** Opens another endpoint, which presents a certificate. */
  public URI listenWithTls(KeyFiles certificate) throws GeneralSecurityException, IOException {
    return listen("https", certificate.listenWithTls());
  }

  private URI listen(String scheme, ServerSocket listener) {
    listeners.add(listener);
    threads.execute(() -> accept(listener));
    return URI.create(scheme + "://127.0.0.1:" + listener.getLocalPort());
  }

  /** Sets the latency of reads and listings. */
  public void latency(S3Latency latency) {
    this.latency = latency;
  }

  public void faults(Function<S3Request, S3Fault> faults) {
    this.faults = faults;
  }

  /** Applies a fault to the next {@code times} requests that match, and to no others. */
  public void fail(int times, Predicate<S3Request> match, S3Fault fault) {
    AtomicInteger left = new AtomicInteger(times);
    faults(request -> match.test(request) && left.getAndDecrement() > 0 ? fault : S3Fault.NONE);
  }

  /** Returns the matching requests so far, in order of arrival. */
  public List<S3Request> requests(Predicate<S3Request> match) {
    return requests.stream().filter(match).toList();
  }

  /** Returns the matching GETs of objects that asked for a byte that another of them asked for. */
  public List<S3Request> repeatedGets(Predicate<S3Request> match) {
    List<S3Request> gets =
        requests(match.and(request -> request.gets(""))).stream()
            .sorted(Comparator.comparing(S3Request::key).thenComparing(S3Request::from))
            .toList();
    return IntStream.range(1, gets.size())
        .filter(
            i ->
                gets.get(i).key().equals(gets.get(i - 1).key())
                    && gets.get(i).from() <= gets.get(i - 1).to())
        .mapToObj(gets::get)
        .toList();
  }

  /** Returns how many bytes of objects were sent. */
  public long bytesSent() {
    return bytesSent.get();
  }

  public void resetCounts() {
    requests.clear();
    bytesSent.set(0);
  }

  private void accept(ServerSocket listener) {
    try {
      while (true) {
        Socket client = listener.accept();
        threads.execute(() -> serve(client));
      }
    } catch (IOException closed) {
      // close() ends the loop this way.
    }
  }

  private void serve(Socket client) {
    try (client) {
      S3Connection connection = new S3Connection(client, bytesSent);
      while (answer(connection)) {}
    } catch (IOException | InterruptedException gone) {
      // The client hung up or the model is closing: there is no one left to tell.
    }
  }

  /** Answers one request, and returns whether the connection can take another. */
  private boolean answer(S3Connection connection) throws IOException, InterruptedException {
    String head = connection.readHead();
    S3Request request = S3Request.parse(head);
    requests.add(request);
    S3Fault fault = faults.apply(request);
    if (fault instanceof S3Fault.Hold hold) {
      hold.latch().await();
    }
    if (fault instanceof S3Fault.Drop) {
      return false;
    }
    boolean reads = request.method().equals("GET");
    if (reads) {
      TimeUnit.NANOSECONDS.sleep(latency.firstByteNanos(random));
    }
    if (fault instanceof S3Fault.Refuse refuse) {
      connection.sendError(refuse.status(), refuse.code());
      return reads;
    }
    Path bucket = s3.root().resolve(request.bucket()).normalize();
    Path file = bucket.resolve(request.key()).normalize();
    if (request.gets("") && file.startsWith(s3.root()) && Files.isDirectory(bucket)) {
      return connection.sendObject(request, file, latency, fault);
    }
    connection.forward(head, s3.endpoint().getPort(), threads);
    return false;
  }

  @Override
  public void close() throws IOException {
    for (ServerSocket listener : listeners) {
      listener.close();
    }
    threads.shutdownNow();
  }
}
