package dev.outrider.port;

import dev.outrider.engine.ReadEngine;
import dev.outrider.format.PartitionId;
import dev.outrider.loop.EventLoop;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;

/** The port's reads without its sockets, for one client of the simulator. */
public final class SimulatedPort implements KafkaPort.Observer {
  /** What a fetch got. {@code cause} is what the operator was told of its error, if anything. */
  public record Got(
      Errors error, String cause, long start, long end, List<ByteBuffer> views, Runnable sent) {}

  private final Marks marks = new Marks();
  private final NamedReads reads;
  private String cause;

  public SimulatedPort(ReadEngine engine, EventLoop loop) {
    KafkaPort.Options options =
        new KafkaPort.Options(
            List.of(), name -> true, password -> false, 0, Duration.ofSeconds(10));
    reads =
        new NamedReads(
            new Topics(engine, loop, options),
            new PartitionReads(engine, new Transactions(engine), new Faults(this)),
            marks);
  }

  public CompletableFuture<Got> fetch(
      String client, PartitionId partition, long offset, int maxBytes, boolean committed) {
    Caller caller = new Caller(client, client);
    TopicPartition named = new TopicPartition(partition.topic(), partition.number());
    cause = "";
    return reads
        .read(new PartitionReads.Ask(caller, named, offset, maxBytes, committed))
        .thenApply(
            portion -> {
              if (portion.mark() != null) {
                marks.add(caller, named, portion.mark());
              }
              return new Got(
                  portion.error(),
                  cause,
                  portion.bounds().start(),
                  portion.bounds().limit(),
                  portion.batches() == null ? List.of() : portion.batches().views(),
                  portion::close);
            });
  }

  @Override
  public void answered(String api, String outcome) {}

  @Override
  public void forwarded(String doubt) {}

  @Override
  public void readFailed(PartitionId partition, String cause, String message) {
    this.cause = cause + ": " + message;
  }
}
