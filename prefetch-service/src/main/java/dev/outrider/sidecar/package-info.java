/**
 * Puts the sidecar together from its settings: one Vert.x event loop for decisions and sockets,
 * worker threads for checksums and decompression, and the SDK's threads for downloads.
 */
@NullMarked
package dev.outrider.sidecar;

import org.jspecify.annotations.NullMarked;
