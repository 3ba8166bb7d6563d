/** The benchmark's ceiling. It runs inside a broker, on that broker's reader threads. */
@NullMarked
package dev.outrider.bench.ceiling;

import org.jspecify.annotations.NullMarked;
