package dev.gpuprof.spark;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/** The driver's view of the profiled executors. It repeats their first problems in its log. */
final class Roster {
  private static final int MOST_NAMED = 5;

  private final Set<String> copying = new HashSet<>();
  private final Map<String, Long> tasksGiven = new HashMap<>();
  private final Map<String, Long> tasksCopied = new HashMap<>();
  private boolean anyJoined;
  private int refused;
  private int incomplete;

  static String notProfiled(String executor, String cause) {
    return "executor " + executor + " is not profiled: " + cause;
  }

  static String incompleteCopy(String executor, String cause) {
    return "the copy from executor " + executor + " is incomplete: " + cause;
  }

  synchronized void joined(String executor) {
    anyJoined = true;
    copying.add(executor);
  }

  synchronized boolean anyJoined() {
    return anyJoined;
  }

  synchronized void gaveTask(String executor) {
    tasksGiven.merge(executor, 1L, Long::sum);
  }

  synchronized void copied(String executor, long tasks) {
    tasksCopied.put(executor, tasks);
  }

  /** Returns whether its copy holds all the tasks that it was given. */
  synchronized boolean removed(String executor) {
    left(executor, null);
    Long given = tasksGiven.remove(executor);
    Long copied = tasksCopied.remove(executor);
    return copied != null && copied == (given == null ? 0 : given);
  }

  /** The cause is nearly always the same for all. */
  synchronized void refused(String executor, String cause) {
    if (refused++ == 0) {
      Log.warn(notProfiled(executor, cause));
    }
  }

  /** The problem is null if there is none. */
  synchronized void left(String executor, String problem) {
    if (problem != null && incomplete++ < MOST_NAMED) {
      Log.warn(incompleteCopy(executor, problem));
    }
    copying.remove(executor);
    notifyAll();
  }

  /** A cluster may kill the executors once the driver has gone, and the user will merge then. */
  synchronized void awaitLastCopies(long deadline) throws InterruptedException {
    while (!copying.isEmpty() && Threads.nanosUntil(deadline) > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, Threads.nanosUntil(deadline));
    }
    if (!copying.isEmpty()) {
      String silent = String.join(", ", new TreeSet<>(copying));
      Log.warn("these executors have not confirmed their last copy: " + silent);
    }
    if (incomplete > MOST_NAMED) {
      Log.warn("the copies from " + incomplete + " executors are incomplete");
    }
  }
}
