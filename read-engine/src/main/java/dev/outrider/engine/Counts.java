package dev.outrider.engine;

/** What readers got and what was wasted. {@link EngineStats} says what each means. */
final class Counts {
  long hits;
  long misses;
  long deliveredBytes;
  long discardedBytes;
  long wrongGuesses;
  long streamsOpened;
  long streamsRefused;
}
