/**
 * Kafka's protocol over the engine: a read-only cluster whose topics are those in the bucket, or a
 * relay in front of a broker.
 *
 * <p>Without a broker, a {@code BucketClient} cuts its connection into requests, and {@code Apis}
 * gives each to the part that answers it. {@code Topics} says what a name means. A {@code Fetcher}
 * has {@code PartitionReads} read the partitions of a fetch, and the {@code Answer} sends their
 * records from the engine's pages.
 *
 * <p>A consumer must never skip a record unawares. So only purged offsets are out of range, and
 * every doubt is an error that leaves the consumer where it is: a hole, damage, a transaction whose
 * end the bucket does not show ({@code Transactions}), and records that have been replaced ({@code
 * Marks}).
 *
 * <p>A {@code RelayClient} streams its connection to the broker and back. {@code RelayFetches}
 * reads what {@code Tiers} says is tiered, and sends it only with the broker's {@code Consent}. In
 * any doubt it forwards the partition, and a {@code Splice} joins the two answers.
 *
 * <p>Everything runs on the engine's loop, but for the writing of the {@code StateFolder}.
 */
@NullMarked
package dev.outrider.port;

import org.jspecify.annotations.NullMarked;
