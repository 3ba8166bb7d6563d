/**
 * Writes segments straight to the store, and deletes them, on the broker's own threads. The
 * manifest is written last and deleted first, so a segment without one counts as absent.
 */
@NullMarked
package dev.outrider.kafka.upload;

import org.jspecify.annotations.NullMarked;
