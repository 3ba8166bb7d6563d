/** Collections of a bounded size. None of them takes a lock. */
@NullMarked
package dev.outrider.collections;

import org.jspecify.annotations.NullMarked;
