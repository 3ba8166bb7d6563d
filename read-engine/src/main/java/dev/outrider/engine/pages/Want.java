package dev.outrider.engine.pages;

import dev.outrider.format.ByteRange;
import dev.outrider.format.Manifest;

/**
 * What a stream would read ahead next.
 *
 * @param aheadBytes how far ahead of the reader it begins
 * @param costBytes what it takes from the budget
 */
public record Want(Manifest manifest, ByteRange range, Step step, long aheadBytes, long costBytes) {
  public enum Step {
    /** Download a range of a plain segment. */
    DOWNLOAD,
    /** Download the chunks of a range, and keep them as they are stored. */
    DOWNLOAD_CHUNKS,
    /** Decode a range from chunks that are here or on their way. */
    DECODE
  }

  public boolean decodes() {
    return step == Step.DECODE;
  }
}
