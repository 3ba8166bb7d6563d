/** The command line. It exits with 0 when done, 1 on failure, and 2 on wrong usage or settings. */
@NullMarked
package dev.outrider.cli;

import org.jspecify.annotations.NullMarked;
