/**
 * Reads ahead by one rule: download what is needed soonest, and drop what is needed latest.
 *
 * <p>{@code FetchStreams} gives each read to its reader's {@code FetchStream}. The stream's {@code
 * Place} is what it must keep between two reads to download nothing twice. Its {@code Window} finds
 * the next range along its {@code Route}, and its {@code Pace} says when the reader will need that,
 * on the {@code ReadClock}. The {@code Agenda} orders the ranges of all streams by that time.
 *
 * <p>{@code Turns} keeps whole the fetches that a broker may repeat, and {@code Shortage} reports a
 * budget that is too small. {@code IndexWalks} follows a broker that reads indexes and no records.
 *
 * <p>All of this is guesswork. A wrong guess may cost a download, but never changes an answer.
 */
@NullMarked
package dev.outrider.engine.ahead;

import org.jspecify.annotations.NullMarked;
