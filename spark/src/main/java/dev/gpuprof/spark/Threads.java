package dev.gpuprof.spark;

import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** The plugin's threads are daemons, and each wait for one has a deadline. */
final class Threads {
  private Threads() {}

  static Thread daemon(String job, Runnable body) {
    Thread thread = new Thread(body, "gpuprof-" + job);
    thread.setDaemon(true);
    return thread;
  }

  /** Started at once, so that it inherits nothing from a task's thread. */
  static ScheduledExecutorService worker(String job) {
    ScheduledThreadPoolExecutor worker =
        new ScheduledThreadPoolExecutor(1, body -> daemon(job, body));
    worker.setRemoveOnCancelPolicy(true);
    worker.prestartCoreThread();
    return worker;
  }

  static long deadlineIn(Duration time) {
    return System.nanoTime() + time.toNanos();
  }

  static long nanosUntil(long deadline) {
    return Math.max(0, deadline - System.nanoTime());
  }
}
