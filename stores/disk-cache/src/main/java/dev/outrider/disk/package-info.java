/**
 * The disk cache: ranges of objects as the store has them, in files that can be lost at any time.
 *
 * <p>A download first has a {@code BlockRead} fill what the disk holds, and gets the rest from the
 * store. What the store sends is copied, and the {@code Writer} makes a {@code BlockFile} of it
 * later. {@code Blocks} knows the files and chooses which go. Any doubt about a file is a miss.
 *
 * <p>One process owns a folder, by a lock, and it alone writes and deletes there. So one limit
 * holds for the folder. Other processes, and the owner until it has scanned the folder, find blocks
 * by listing a segment's files.
 *
 * <p>{@code Folder} and {@code BlockFile} block, and run on the cache's own threads. Everything
 * else runs on the engine's loop.
 */
@NullMarked
package dev.outrider.disk;

import org.jspecify.annotations.NullMarked;
