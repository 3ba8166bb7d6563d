/**
 * Knows which segments a partition has, in what order, and which history they belong to.
 *
 * <p>It has three parts. {@code Footers} has the manifests. {@code Listings} has short listings
 * that begin where a broker reads; they only guess, because the broker names the segment. {@code
 * Histories} serves readers by offset, for whom a {@link dev.outrider.metastore.History} decides:
 * its start offset never falls, its lineage never goes back to an older leader epoch, and each
 * offset has at most one segment. Each part caches in a section of its own of one bounded share of
 * the heap, and keeps its loads under way apart from that. It all runs on the event loop, and
 * futures complete there.
 */
@NullMarked
package dev.outrider.metastore;

import org.jspecify.annotations.NullMarked;
