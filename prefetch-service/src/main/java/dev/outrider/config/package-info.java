/**
 * The sidecar's settings: their names and defaults, where they come from (a broker's file too), and
 * how they are checked.
 */
@NullMarked
package dev.outrider.config;

import org.jspecify.annotations.NullMarked;
