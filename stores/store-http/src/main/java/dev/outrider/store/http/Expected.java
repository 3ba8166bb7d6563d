package dev.outrider.store.http;

import dev.outrider.store.RangeSink;

/** What the body of a successful answer must be. */
public sealed interface Expected {
  /** A page of a listing, or a receipt. */
  Expected DOCUMENT = new Document();

  record Document() implements Expected {
    /** A thousand of the longest keys make a page of under 2 MiB. */
    static final int MAX_BYTES = 4 << 20;

    /**
     * Of the characters that begin a node of XML or JSON. A parser takes some hundred bytes of heap
     * for each, and the wordiest page has about half as many.
     */
    static final int MAX_NODES = 120_000;
  }

  /** A whole object. A larger one fails as {@code WRONG_SIZE}. */
  record WholeObject(int maxBytes) implements Expected {}

  /** The bytes from {@code position} on that fill the sink, and no others. */
  record Range(long position, RangeSink sink) implements Expected {
    /** Returns the value of the header that asks for it. */
    public String header() {
      return "bytes=" + position + "-" + (end() - 1);
    }

    long end() {
      return position + sink.length();
    }
  }
}
