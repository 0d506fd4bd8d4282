package dev.gpuprof.spark;

import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Counts an executor's ended tasks, and knows when their GPU work has had time to be recorded. */
final class EndedTasks {
  private final Duration settling;
  private final Runnable whenIdle;
  private final ScheduledExecutorService timer;
  private Future<?> plannedCall;
  private long count;
  private long settledAt = System.nanoTime();

  /**
   * {@code whenIdle} is called once no task has begun or ended for {@code settling}. If it is null,
   * no thread is started.
   */
  EndedTasks(Duration settling, Runnable whenIdle) {
    this.settling = settling;
    this.whenIdle = whenIdle;
    timer = whenIdle == null ? null : Threads.worker("idle");
  }

  synchronized void taskBegins() {
    cancelCall();
  }

  synchronized void taskEnded() {
    count++;
    settledAt = Threads.deadlineIn(settling);
    cancelCall();
    if (timer != null && !timer.isShutdown()) {
      plannedCall = timer.schedule(whenIdle, settling.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** Empty while the last one's GPU work may be on its way. */
  synchronized OptionalLong settledCount() {
    return Threads.nanosUntil(settledAt) == 0 ? OptionalLong.of(count) : OptionalLong.empty();
  }

  synchronized void close() {
    if (timer != null) {
      timer.shutdownNow();
    }
  }

  private void cancelCall() {
    if (plannedCall != null) {
      plannedCall.cancel(false);
    }
  }
}
