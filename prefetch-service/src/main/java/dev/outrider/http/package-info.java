/**
 * The HTTP routes of the data and admin ports, as {@code docs/api.md} describes them.
 *
 * <p>A request can name only a log or a segment, never a key. Handlers run on the event loop, and
 * record bytes go from the cache to the socket without a copy.
 *
 * <p>Whatever a client makes the sidecar hold is charged to its {@code Connection}, from the moment
 * that it is accepted. {@code Connections} has each port's limits, and closes those that pass them.
 */
@NullMarked
package dev.outrider.http;

import org.jspecify.annotations.NullMarked;
