package dev.outrider.engine;

import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;

/**
 * What a stream would prefetch next.
 *
 * @param piecesOnly whether to download the range's stored pieces, and leave decoding for later
 * @param aheadBytes how far ahead of the reader it ends
 */
record Want(Manifest extent, ByteRange range, boolean piecesOnly, long aheadBytes) {}
