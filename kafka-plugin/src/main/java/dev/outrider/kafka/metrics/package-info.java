/**
 * What the plugin shows by JMX, gathered in {@code PluginStats}. Any thread may count. The engine
 * reports once a second, so a scrape waits for no loop and no store.
 */
@NullMarked
package dev.outrider.kafka.metrics;

import org.jspecify.annotations.NullMarked;
