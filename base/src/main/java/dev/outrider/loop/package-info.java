/**
 * The one thread on which the read path makes its decisions, and what is needed to work on it. Its
 * clock is passed in with it, so that tests can run everything above on a simulated one.
 */
@NullMarked
package dev.outrider.loop;

import org.jspecify.annotations.NullMarked;
