package dev.outrider.memory;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Equal pages cut from direct slabs, which are allocated on first use. */
final class PagePool {
  /** Large enough to make allocation rare, small enough that an idle sidecar stays small. */
  private static final int SLAB_BYTES = 4 << 20;

  private final int pageBytes;
  private final ArrayDeque<Page> free = new ArrayDeque<>();
  private final Slabs source;
  private final List<Slabs.Slab> slabs = new ArrayList<>();
  private final Runnable onFreed;
  private long pagesNotAllocated;

  PagePool(int pageBytes, long pages, Slabs source, Runnable onFreed) {
    this.source = source;
    this.pageBytes = pageBytes;
    this.pagesNotAllocated = pages;
    this.onFreed = onFreed;
  }

  /** Has so many pages ready to be taken. The caller must have reserved them. */
  void stock(long pages) {
    while (free.size() < pages) {
      allocateSlab();
    }
  }

  /** Returns one of the pages in stock, with one reference. */
  Page take() {
    Page page = free.pop();
    page.references = 1;
    return page;
  }

  /** Gives the slabs back. Every page must be free. */
  void freeSlabs() {
    pagesNotAllocated += free.size();
    free.clear();
    slabs.forEach(slab -> slab.free().run());
    slabs.clear();
  }

  private void allocateSlab() {
    int pages = (int) Math.min(pagesNotAllocated, SLAB_BYTES / pageBytes);
    if (pages == 0) {
      throw new IllegalStateException("a page was taken without a reservation");
    }
    Slabs.Slab slab = source.allocate(pages * pageBytes);
    slabs.add(slab);
    pagesNotAllocated -= pages;
    for (int i = 0; i < pages; i++) {
      free.add(new Page(slab.memory().slice(i * pageBytes, pageBytes)));
    }
  }

  final class Page {
    final ByteBuffer memory;
    private int references;

    private Page(ByteBuffer memory) {
      this.memory = memory;
    }

    void retain() {
      references++;
    }

    void release() {
      if (--references == 0) {
        // Last in, first out: the page that is reused next is the likeliest to be in a CPU cache.
        free.push(this);
        onFreed.run();
      }
    }
  }
}
