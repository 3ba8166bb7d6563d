package dev.outrider.kafka.read;

import dev.outrider.download.SimulatedLoop;
import dev.outrider.loop.Futures;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * A broker's reader threads on a simulated clock. They are real threads, so that they can run the
 * plugin's blocking code, but only one of them or the loop runs at a time, so a run is repeatable.
 */
final class ReaderThreads implements AutoCloseable {
  interface Task {
    void run() throws IOException;
  }

  private final class Worker extends Thread {
    final Semaphore turn = new Semaphore(0);

    @Override
    public void run() {
      try {
        while (true) {
          turn.acquire();
          while (!tasks.isEmpty()) {
            tasks.poll().run();
          }
          idle.add(this);
          loopsTurn.release();
        }
      } catch (InterruptedException | CancellationException closed) {
        // The test is over.
      } catch (IOException | RuntimeException | AssertionError e) {
        failure = e;
        loopsTurn.release();
      }
    }
  }

  private final SimulatedLoop loop;
  private final Semaphore loopsTurn = new Semaphore(0);
  private final List<Worker> workers = new ArrayList<>();
  private final ArrayDeque<Worker> idle = new ArrayDeque<>();
  private final ArrayDeque<Task> tasks = new ArrayDeque<>();
  private Throwable failure;

  ReaderThreads(SimulatedLoop loop, int count) {
    this.loop = loop;
    for (int i = 0; i < count; i++) {
      workers.add(new Worker());
      workers.get(i).start();
    }
    idle.addAll(workers);
  }

  int queued() {
    return tasks.size();
  }

  void submit(Task task) {
    tasks.add(task);
    Worker worker = idle.poll();
    if (worker != null) {
      resume(worker);
    }
  }

  /** Blocks the calling reader thread, and lets the simulated time pass meanwhile. */
  <T> T await(CompletableFuture<T> future) {
    if (!future.isDone()) {
      Worker self = (Worker) Thread.currentThread();
      Futures.then(future, value -> resume(self), failed -> resume(self));
      loopsTurn.release();
      try {
        self.turn.acquire();
      } catch (InterruptedException e) {
        throw new CancellationException();
      }
    }
    return future.join();
  }

  private void resume(Worker worker) {
    loop.execute(
        () -> {
          worker.turn.release();
          loopsTurn.acquireUninterruptibly();
          if (failure != null) {
            throw new AssertionError("a read failed", failure);
          }
        });
  }

  @Override
  public void close() {
    workers.forEach(Thread::interrupt);
  }
}
