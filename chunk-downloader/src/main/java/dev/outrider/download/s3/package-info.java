/** The object-store port on the AWS SDK. It runs on threads of its own, never on the event loop. */
@NullMarked
package dev.outrider.download.s3;

import org.jspecify.annotations.NullMarked;
