/**
 * The HTTP/1.1 client of the back ends. Their makers' libraries build, sign and understand
 * requests, and {@link dev.outrider.store.http.HttpTransport} carries them.
 *
 * <p>Every reply has a bound, which {@link dev.outrider.store.http.Expected} sets, and a range goes
 * from the socket's buffer straight into its sink. A connection carries one request at a time and
 * stays open for the next. {@code Routes} spreads them over a host's addresses, and steers a retry
 * or hedge away from the address that its first attempt had.
 *
 * <p>Any thread may send. Futures complete on a socket thread, which must not be blocked.
 */
@NullMarked
package dev.outrider.store.http;

import org.jspecify.annotations.NullMarked;
