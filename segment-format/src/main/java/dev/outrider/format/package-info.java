/**
 * The bucket layout (manifest version 1), Kafka's indexes, and batch framing.
 *
 * <p>Whatever parses stored bytes throws {@link dev.outrider.format.CorruptException} rather than
 * return a doubtful value. There is no network here and no shared state: any thread may call.
 */
@NullMarked
package dev.outrider.format;

import org.jspecify.annotations.NullMarked;
