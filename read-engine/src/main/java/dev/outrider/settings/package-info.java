/**
 * The settings that both hosts read, defined once: the engine's, and those that a broker has for
 * the plugin. Each host collects the values in its own way. There is no shared state, so any thread
 * may call.
 */
@NullMarked
package dev.outrider.settings;

import org.jspecify.annotations.NullMarked;
