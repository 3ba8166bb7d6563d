/**
 * The sidecar's settings: their names and defaults, where they come from, and how they are checked.
 */
@NullMarked
package dev.outrider.config;

import org.jspecify.annotations.NullMarked;
