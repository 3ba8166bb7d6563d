/**
 * A folder as a store: each key is the path of a file below the root.
 *
 * <p>An object is written to a hidden file, synced, and renamed into place, and then its folders
 * are synced, so it is whole after a crash or not there at all. Several processes may share the
 * root. They need no lock, because a folder is removed only by a call that fails unless it is
 * empty, and a writer whose folder has gone makes it again.
 *
 * <p>The root is never made or removed, and without it every request is refused: a share that is
 * not mounted must not look empty. Reading changes nothing. Only {@code DiskThreads} touch the file
 * system, whose calls can hang for as long as a file server is away.
 */
@NullMarked
package dev.outrider.store.filesystem;

import org.jspecify.annotations.NullMarked;
