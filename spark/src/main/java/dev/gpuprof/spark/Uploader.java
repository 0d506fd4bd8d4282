package dev.gpuprof.spark;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** A thread that uploads at once, then once in each period, and a last time at the end. */
final class Uploader {
  /** What is uploaded. All calls come on the uploader's thread. */
  interface Source {
    /** Fixes what this round is to bring. */
    void prepare(boolean last) throws Exception;

    /** Brings whatever has been prepared and has not arrived. */
    void upload() throws Exception;

    void close();
  }

  private static final long[] BACK_OFF_MILLIS = {200, 800};
  private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(30);

  private final Source source;
  private final Duration period;
  private final Consumer<String> warning;
  private final Thread thread = Threads.daemon("upload", this::run);
  private final Semaphore wakeUps = new Semaphore(0);
  private final AtomicLong failures = new AtomicLong();
  private long nextWarning = System.nanoTime();
  private volatile boolean ending;
  private volatile String outcome = "no answer within " + Keys.PREFIX + "upload_wait";

  /** The warning is given the cause of a failure. */
  Uploader(Source source, Duration period, Consumer<String> warning) {
    this.source = source;
    this.period = period;
    this.warning = warning;
  }

  void start() {
    thread.start();
  }

  /** Counts each attempt. */
  long failures() {
    return failures.get();
  }

  void uploadSoon() {
    wakeUps.release();
  }

  void beginLastRound() {
    ending = true;
    uploadSoon();
  }

  /** Returns null if everything has arrived, and else why not. */
  String awaitLastRound(long deadline) throws InterruptedException {
    TimeUnit.NANOSECONDS.timedJoin(thread, Threads.nanosUntil(deadline));
    return outcome;
  }

  private void run() {
    try {
      while (!ending) {
        String cause = round(false);
        if (cause != null && !ending && Threads.nanosUntil(nextWarning) == 0) {
          nextWarning = Threads.deadlineIn(BETWEEN_WARNINGS);
          warning.accept(cause);
        }
        wakeUps.tryAcquire(period.toNanos(), TimeUnit.NANOSECONDS);
        wakeUps.drainPermits();
      }
      outcome = round(true);
      source.close();
    } catch (Throwable e) {
      // Spark ends an executor in which any thread dies of an exception.
      Log.warn("copying has ended: " + Log.cause(e));
    }
  }

  /** Returns the cause if every attempt failed. */
  private String round(boolean last) throws InterruptedException {
    boolean prepared = false;
    for (int attempt = 0; ; attempt++) {
      try {
        if (!prepared) {
          source.prepare(last);
          prepared = true;
        }
        source.upload();
        return null;
      } catch (Throwable e) {
        failures.incrementAndGet();
        if (attempt == BACK_OFF_MILLIS.length || ending && !last) {
          return Log.cause(e);
        }
        Thread.sleep(BACK_OFF_MILLIS[attempt]);
      }
    }
  }
}
