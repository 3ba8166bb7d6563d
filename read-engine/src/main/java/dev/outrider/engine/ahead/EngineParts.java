package dev.outrider.engine.ahead;

import dev.outrider.engine.PrefetchOptions;
import dev.outrider.engine.pages.Counts;
import dev.outrider.engine.pages.WorkingSet;
import dev.outrider.loop.EventLoop;
import dev.outrider.metastore.Metastore;

/** What every reader and every stream works with. */
public record EngineParts(
    EventLoop loop,
    PrefetchOptions options,
    Metastore metastore,
    WorkingSet workingSet,
    Counts counts) {}
