/**
 * The steps of {@code outrider check} that go beyond reading the bucket: the broker's file, the
 * prefix, writing, and a running sidecar. They follow the rules of {@link dev.outrider.probe}.
 */
@NullMarked
package dev.outrider.check;

import org.jspecify.annotations.NullMarked;
