package dev.outrider.setup;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that there is to know of one setting.
 *
 * @param defaultValue as it would be written; null if it has none
 * @param parser throws {@link IllegalArgumentException} with what it expected
 * @param description its line in the manual, as plain text
 */
public record Setting<T>(
    String name, @Nullable String defaultValue, Function<String, T> parser, String description) {}
