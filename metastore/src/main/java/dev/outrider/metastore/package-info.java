/**
 * Knows which extents a log has, in what order, and which history they belong to.
 *
 * <p>A listing only guesses for the plugin, whose broker names the segment. For readers by offset
 * the {@link dev.outrider.metastore.History} decides: its start offset never falls, its lineage
 * never goes back to an older leader epoch, and each offset has at most one extent. All cached
 * state shares one bounded amount of heap. It runs on the event loop, and futures complete there.
 */
@NullMarked
package dev.outrider.metastore;

import org.jspecify.annotations.NullMarked;
