/**
 * S3 and the stores that speak its protocol. The AWS SDK finds credentials and endpoints, signs,
 * and reads errors. The shared transport carries the bytes, and those of a range never pass through
 * the SDK.
 */
@NullMarked
package dev.outrider.store.s3;

import org.jspecify.annotations.NullMarked;
