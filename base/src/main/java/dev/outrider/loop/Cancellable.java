package dev.outrider.loop;

/** Something under way that can be called off. Calling it off late, or twice, does nothing. */
public interface Cancellable {
  Cancellable NOTHING = () -> {};

  void cancel();
}
