package dev.gpuprof.spark;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The names that follow {@code spark.gpuprof.}, and which of the agent's can't be used here. */
final class Keys {
  static final String PREFIX = "spark.gpuprof.";

  static final List<String> OF_PLUGIN =
      List.of("out", "executors", "jobs", "stages", "upload_period", "upload_wait", "local_dir");

  private static final List<String> DECIDE_WHEN_TO_RECORD =
      List.of(
          "start",
          "delay",
          "duration",
          "skip_steps",
          "warmup_steps",
          "record_steps",
          "during",
          "repeat",
          "always_on",
          "slice");

  private Keys() {}

  /** As the agent compares them: {@code gpuWait} and {@code gpu-wait} are {@code gpu_wait}. */
  static String normal(String key) {
    return key.replace("_", "").replace("-", "").strip().toLowerCase(Locale.ROOT);
  }

  static boolean isAmong(String key, Collection<String> keys) {
    return keys.stream().map(Keys::normal).anyMatch(normal(key)::equals);
  }

  /** Why an option of the agent can't work under Spark, or null if it can. */
  static String whyRefused(String key, boolean picksTasks) {
    if (isAmong(key, List.of("keep", "dump_slow", "dump_oom", "dump_every", "dump_disk"))) {
      return "the flight recorder deletes segments, and executors copy all of theirs;"
          + " use jobs, stages or always_on to record less";
    } else if (isAmong(key, List.of("export", "export_wait", "summary"))) {
      return "executors only record; `gpuprof merge` writes the trace and the report";
    } else if (isAmong(key, List.of("executor", "rank", "host"))) {
      return "every executor would get the same; to pick some, use " + PREFIX + "executors";
    } else if (isAmong(key, List.of("help", "h", "?"))) {
      return "`gpuprof options` lists the options";
    } else if (picksTasks && isAmong(key, DECIDE_WHEN_TO_RECORD)) {
      return "the picked jobs and stages decide when to record; remove one or the other";
    }
    return null;
  }

  static String nearest(String key, Collection<String> keys) {
    return keys.stream()
        .min(Comparator.comparingInt(known -> distance(normal(key), normal(known))))
        .orElseThrow();
  }

  /** Counts only insertions and deletions, so that a short key is not near to everything. */
  private static int distance(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (char letter : from.toCharArray()) {
      int diagonal = row[0]++;
      for (int i = 1; i < row.length; i++) {
        int above = row[i];
        row[i] = letter == to.charAt(i - 1) ? diagonal : 1 + Math.min(above, row[i - 1]);
        diagonal = above;
      }
    }
    return row[to.length()];
  }
}
