package dev.outrider.memory;

import java.nio.ByteBuffer;

/** Where the off-heap memory behind the pages comes from. */
public interface Slabs {
  /** The JDK's direct buffers, which only the garbage collector gives back. */
  Slabs COLLECTED = bytes -> new Slab(ByteBuffer.allocateDirect(bytes), () -> {});

  /** Direct memory. {@code free} is run once, when nothing can touch it any more. */
  record Slab(ByteBuffer memory, Runnable free) {}

  Slab allocate(int bytes);
}
