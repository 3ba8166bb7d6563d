/**
 * What the sidecar and the plugin share in reading their settings, and in telling an operator what
 * is wrong with them.
 *
 * <p>No message made here holds a secret. There is no global state, so any thread may call.
 */
@NullMarked
package dev.outrider.setup;

import org.jspecify.annotations.NullMarked;
