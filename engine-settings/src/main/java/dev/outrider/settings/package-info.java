/**
 * The settings of the engine, defined once for the sidecar and the plugin. Each host collects the
 * values in its own way. There is no shared state, so any thread may call.
 */
@NullMarked
package dev.outrider.settings;

import org.jspecify.annotations.NullMarked;
