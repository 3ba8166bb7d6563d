/**
 * The only way into the cache. The {@code Verifier} has a worker check each batch that has landed,
 * and makes runs of them once {@code Placement} has shown that each response lies where it should.
 */
@NullMarked
package dev.outrider.engine.verify;

import org.jspecify.annotations.NullMarked;
