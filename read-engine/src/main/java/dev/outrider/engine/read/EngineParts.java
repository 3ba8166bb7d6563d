package dev.outrider.engine.read;

import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.ahead.FetchStreams;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.Metastore;

/** What every reader of records works with. */
public record EngineParts(
    EventLoop loop,
    PrefetchOptions options,
    Metastore metastore,
    WorkingSet workingSet,
    FetchStreams streams,
    Counts counts) {}
