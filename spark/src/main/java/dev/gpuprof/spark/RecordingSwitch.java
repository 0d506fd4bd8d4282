package dev.gpuprof.spark;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Keeps recording on while picked tasks run. A stop waits for the GPU, so no task makes one. */
final class RecordingSwitch {
  private final Consumer<Boolean> setRecording;
  private final Duration linger;
  private final ScheduledExecutorService stopper = Threads.worker("switch");
  private Future<?> plannedStop;
  private long starts;
  private int running;
  private volatile boolean on;
  private boolean closed;

  /** Recording outlasts the last task by {@code linger}, in case another follows. */
  RecordingSwitch(Consumer<Boolean> setRecording, Duration linger) {
    this.setRecording = setRecording;
    this.linger = linger;
  }

  boolean isOn() {
    return on;
  }

  /** Waits for a stop that is under way. */
  synchronized void pickedTaskStarts() {
    running++;
    starts++;
    if (plannedStop != null) {
      plannedStop.cancel(false);
    }
    if (!on && !closed) {
      setRecording.accept(true);
      on = true;
    }
  }

  synchronized void pickedTaskEnded() {
    if (--running == 0 && !closed) {
      long seen = starts;
      plannedStop =
          stopper.schedule(() -> stopUnlessStarted(seen), linger.toNanos(), TimeUnit.NANOSECONDS);
    }
  }

  /** Stops recording for good, whoever started it. */
  void close(long deadline) throws InterruptedException {
    stopper.execute(this::stopForGood);
    stopper.shutdown();
    stopper.awaitTermination(Threads.nanosUntil(deadline), TimeUnit.NANOSECONDS);
  }

  private synchronized void stopUnlessStarted(long seen) {
    if (starts == seen) {
      on = false;
      setRecording.accept(false);
    }
  }

  private synchronized void stopForGood() {
    closed = true;
    if (plannedStop != null) {
      plannedStop.cancel(false);
    }
    stopUnlessStarted(starts);
  }
}
