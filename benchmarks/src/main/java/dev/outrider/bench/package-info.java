/**
 * The benchmark, the demo, and the rig that they share: a modelled S3 in this process, and a real
 * broker and sidecar in others. Everything runs on loopback, and is removed when this process ends.
 */
@NullMarked
package dev.outrider.bench;

import org.jspecify.annotations.NullMarked;
