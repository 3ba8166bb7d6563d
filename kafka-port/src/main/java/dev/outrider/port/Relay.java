package dev.outrider.port;

import dev.outrider.engine.ReadEngine;
import dev.outrider.loop.EventLoop;
import io.netty.channel.ChannelHandlerContext;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * What all relayed connections share.
 *
 * @param connect opens a connection to the broker, and returns the last handler of its pipeline
 */
record Relay(
    EventLoop loop,
    ReadEngine engine,
    PartitionReads reads,
    long pageBytes,
    Supplier<CompletableFuture<ChannelHandlerContext>> connect,
    KafkaPort.Observer observer) {}
