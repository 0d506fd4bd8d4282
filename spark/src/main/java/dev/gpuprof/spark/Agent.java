package dev.gpuprof.spark;

import dev.gpuprof.hooks.Hooks;
import java.nio.file.Path;

/** Questions to the agent in this JVM. Only {@link #isPresent} may be called without one. */
final class Agent {
  /** The fields of the answer to {@code gpuTotals}, in their order. */
  enum Total {
    GPU_NANOS,
    KERNELS,
    COPIED_BYTES
  }

  private Agent() {}

  static boolean isPresent() {
    try {
      // By name, because a reference that has failed to link once fails for good.
      Class.forName("dev.gpuprof.hooks.Hooks", false, null);
    } catch (ClassNotFoundException e) {
      return false;
    }
    return Hooks.ask("state") != null;
  }

  static boolean knowsClusters() {
    return Hooks.ask("gpuTotals") != null;
  }

  static void join(String executor, String application) {
    Hooks.ask("join " + executor + " " + application);
  }

  static void noteClock(long before, long after, long driverNanos) {
    Hooks.ask("clock " + before + " " + after + " " + driverNanos);
  }

  static Checkpoint checkpoint(boolean last) throws Refusal {
    String[] fields = fields(last ? "checkpoint last" : "checkpoint");
    if (!fields[0].equals("checkpoint")) {
      throw new Refusal(fields[1]);
    }
    return new Checkpoint(
        Path.of(fields[1]),
        Integer.parseInt(fields[2]),
        Long.parseLong(fields[3]),
        Boolean.parseBoolean(fields[4]));
  }

  static long total(Total total) {
    String[] fields = fields("gpuTotals");
    return fields[0].equals("gpuTotals") ? Long.parseLong(fields[1 + total.ordinal()]) : 0;
  }

  private static String[] fields(String question) {
    String[] rows = Hooks.ask(question);
    return rows == null ? new String[] {"error", "the agent gave no answer"} : rows[0].split("\0");
  }
}
