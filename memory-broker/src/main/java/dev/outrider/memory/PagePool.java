package dev.outrider.memory;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * Equal pages cut from direct slabs, which are allocated on first use. Pages beyond the budget are
 * <i>extra</i>. They are taken last, so that their slabs can be freed after an overdraft.
 */
final class PagePool {
  /** Large enough to make allocation rare, small enough that an idle sidecar stays small. */
  private static final int SLAB_BYTES = 4 << 20;

  private final int pageBytes;
  private final ArrayDeque<Page> free = new ArrayDeque<>();
  private final Slabs source;
  private final List<Slabs.Slab> slabs = new ArrayList<>();
  private final List<Slabs.Slab> extraSlabs = new ArrayList<>();
  private final Runnable onFreed;
  private long pagesNotAllocated;
  private long extraPagesInUse;

  PagePool(int pageBytes, long pages, Slabs source, Runnable onFreed) {
    this.source = source;
    this.pageBytes = pageBytes;
    this.pagesNotAllocated = pages;
    this.onFreed = onFreed;
  }

  /** Has so many pages ready to be taken. The caller must have reserved them. */
  void stock(long pages) {
    while (free.size() < pages) {
      boolean isExtra = pagesNotAllocated == 0;
      int count =
          (int) Math.min(isExtra ? pages - free.size() : pagesNotAllocated, SLAB_BYTES / pageBytes);
      Slabs.Slab slab = source.allocate(count * pageBytes);
      (isExtra ? extraSlabs : slabs).add(slab);
      pagesNotAllocated -= isExtra ? 0 : count;
      for (int i = 0; i < count; i++) {
        free.add(new Page(slab.memory().slice(i * pageBytes, pageBytes), isExtra));
      }
    }
  }

  /** Returns one of the pages in stock, with one reference. */
  Page take() {
    Page page = free.pop();
    page.references = 1;
    extraPagesInUse += page.isExtra ? 1 : 0;
    return page;
  }

  boolean usesExtraPages() {
    return extraPagesInUse > 0;
  }

  boolean tryFreeExtraSlabs() {
    if (!usesExtraPages()) {
      free.removeIf(page -> page.isExtra);
      extraSlabs.forEach(slab -> slab.free().run());
      extraSlabs.clear();
    }
    return extraSlabs.isEmpty();
  }

  /** Gives the slabs back. Every page must be free. */
  void freeSlabs() {
    tryFreeExtraSlabs();
    pagesNotAllocated += free.size();
    free.clear();
    slabs.forEach(slab -> slab.free().run());
    slabs.clear();
  }

  final class Page {
    final ByteBuffer memory;
    private final boolean isExtra;
    private int references;

    private Page(ByteBuffer memory, boolean isExtra) {
      this.memory = memory;
      this.isExtra = isExtra;
    }

    void retain() {
      references++;
    }

    void release() {
      if (--references > 0) {
        return;
      }
      if (isExtra) {
        extraPagesInUse--;
        free.addLast(this);
      } else {
        // Last in, first out: the page that is reused next is the likeliest to be in a CPU cache.
        free.push(this);
      }
      onFreed.run();
    }
  }
}
