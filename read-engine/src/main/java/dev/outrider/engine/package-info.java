/**
 * The read path of both hosts. {@link dev.outrider.engine.ReadEngine} is the one way in, and the
 * other classes here are its requests and answers. Each package below uses only those after it:
 *
 * <ul>
 *   <li>{@code read} answers one request by its deadline.
 *   <li>{@code ahead} follows the readers, and decides what to download before they ask.
 *   <li>{@code pages} owns the memory, and brings bytes from the store into it.
 *   <li>{@code verify} turns bytes that have landed into runs of whole, checked batches.
 * </ul>
 *
 * <p>Every class runs on the event loop and takes its clock from it. The facade checks that.
 */
@NullMarked
package dev.outrider.engine;

import org.jspecify.annotations.NullMarked;
