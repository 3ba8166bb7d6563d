package dev.outrider.engine;

import java.time.Duration;

/**
 * How long a read may wait.
 *
 * @param setBy what an operator must change to make it longer
 */
public record Deadline(Duration timeout, String setBy) {}
