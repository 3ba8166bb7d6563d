/**
 * Reading and writing bytes that lie in several buffers. A cursor belongs to one thread at a time.
 */
@NullMarked
package dev.outrider.buffers;

import org.jspecify.annotations.NullMarked;
