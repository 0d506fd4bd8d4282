package dev.gpuprof.spark;

import java.util.Map;
import java.util.Set;

/** The driver's map from stages to jobs. It is bounded, since Spark may drop a job's end. */
final class StageTable {
  private static final int LIMIT = 10_000;

  private final Map<Integer, Set<Integer>> stagesOfActiveJobs = new Recent<>(LIMIT);
  private final Map<Long, Stage> attempts = new Recent<>(LIMIT);

  synchronized void jobStarted(int job, Set<Integer> stages) {
    stagesOfActiveJobs.put(job, stages);
  }

  synchronized void jobEnded(int job) {
    stagesOfActiveJobs.remove(job);
  }

  /** Jobs may share a stage. Spark runs it for the earliest of them that is active. */
  synchronized Stage submitted(int id, int attempt, String name) {
    Integer job =
        stagesOfActiveJobs.entrySet().stream()
            .filter(active -> active.getValue().contains(id))
            .map(Map.Entry::getKey)
            .min(Integer::compare)
            .orElse(null);
    Stage stage = new Stage(name, job);
    attempts.put(Stage.key(id, attempt), stage);
    return stage;
  }

  synchronized Stage find(int id, int attempt) {
    return attempts.getOrDefault(Stage.key(id, attempt), Stage.UNKNOWN);
  }
}
