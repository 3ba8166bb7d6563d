/**
 * Real parts for tests, the demo and benchmarks: an S3 server, a model of S3's latency and faults,
 * and forked brokers and sidecars.
 *
 * <p>Everything binds to loopback on free ports, and a forked process ends when its parent does.
 * Nothing here uses the product's classes, so it can judge them.
 */
@NullMarked
package dev.outrider.testkit;

import org.jspecify.annotations.NullMarked;
