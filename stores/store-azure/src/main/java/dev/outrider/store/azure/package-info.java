/**
 * Azure Blob Storage. {@code Account} says where it is and how to log in. Microsoft's libraries
 * find tokens, and build and sign requests. {@code Requests} gives them a pipeline that neither
 * retries nor logs, and ends in the shared transport.
 *
 * <p>An answer is judged before the library sees it, so a failure is never parsed, logged or quoted
 * by the library, and a blob's bytes never pass through it. Requests are built on the transport's
 * threads, whose context class loader is ours.
 */
@NullMarked
package dev.outrider.store.azure;

import org.jspecify.annotations.NullMarked;
