/** The event loop of both hosts. A module that uses it must depend on Vert.x itself. */
@NullMarked
package dev.outrider.loop.vertx;

import org.jspecify.annotations.NullMarked;
