/**
 * Google Cloud Storage, through its JSON API.
 *
 * <p>Google's client library words the requests and parses the answers, but sends nothing: {@code
 * JsonApi} puts a token on each request and hands it to the shared transport. Only tokens are
 * fetched by Google's own HTTP client, on threads that no request waits for while it has a valid
 * one. Answers are handled on the transport's socket threads.
 *
 * <p>An upload succeeds only on a receipt with the object's name and size, and carries a CRC32C for
 * the store to check. An object is missing only if the bucket is known to be there. No failure
 * keeps a library's exception, whose text can quote a token, a session's URL or a body.
 */
@NullMarked
package dev.outrider.store.gcs;

import org.jspecify.annotations.NullMarked;
