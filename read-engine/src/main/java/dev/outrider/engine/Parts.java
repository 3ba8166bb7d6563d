package dev.outrider.engine;

import dev.outrider.cache.BatchCache;
import dev.outrider.download.ChunkDownloader;
import dev.outrider.format.BucketLayout;
import dev.outrider.loop.EventLoop;
import dev.outrider.memory.MemoryBroker;
import dev.outrider.metastore.Metastore;

/** What readers, streams and loads all work with. */
record Parts(
    PrefetchOptions options,
    EventLoop loop,
    MemoryBroker memory,
    BatchCache cache,
    ChunkDownloader downloader,
    Metastore metastore,
    BucketLayout layout,
    PrefetchStats stats) {}
