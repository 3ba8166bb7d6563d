/**
 * What the product asks of an object store: {@link dev.outrider.store.ObjectStore} reads and lists,
 * {@link dev.outrider.store.ObjectWriter} writes and deletes, and both fail with {@link
 * dev.outrider.store.StoreException}. A {@link dev.outrider.store.Backend} opens one kind of store
 * from its settings.
 *
 * <p>A call is one attempt. Deadlines, retries, hedges, memory and metrics belong to the caller. A
 * store succeeds only on an answer that is what was asked for, and no message of its holds a
 * secret. Any thread may call.
 */
@NullMarked
package dev.outrider.store;

import org.jspecify.annotations.NullMarked;
