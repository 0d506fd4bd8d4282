package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;

/**
 * The tasks of SparkJobs. Each notes what it launched in a file, and the width of its empty kernels
 * is its id plus one.
 */
final class SparkWork {
  private static final long SPIN_NANOS = 25 * Stream.MILLISECOND;

  private SparkWork() {}

  /** Waits for the other partition, so that both executors are at work. */
  static void meet(String notes) throws IOException {
    plain(notes);
    TaskContext task = TaskContext.get();
    String stem = "met-" + task.stageId() + "-";
    Files.writeString(Path.of(notes, stem + task.partitionId()), "");
    await(notes, stem + (1 - task.partitionId()));
  }

  static void hold(String notes) throws IOException {
    plain(notes);
    Files.writeString(Path.of(notes, "held"), "");
    await(notes, "released");
  }

  static void await(String notes, String name) {
    while (!Files.exists(Path.of(notes, name))) {
      Tasks.sleep(10);
    }
  }

  static int map(String notes, int number, boolean blocks) throws IOException {
    plain(notes);
    if (blocks && number == 6 && TaskContext.get().attemptNumber() == 0) {
      Path partial = Files.writeString(Path.of(notes, "blocked.partial"), describe(0));
      Files.move(partial, Path.of(notes, "blocked"));
      Tasks.sleep(600_000);
    }
    return number;
  }

  static void plain(String notes) throws IOException {
    int kernels = 2 + TaskContext.get().partitionId();
    Stream stream = Stream.onDevice(0);
    forward(stream, kernels);
    stream.synchronize();
    note(notes, kernels);
  }

  static void straggleIf(String notes, boolean straggles) throws IOException {
    Stream stream = Stream.onDevice(0);
    score(stream);
    if (straggles) {
      rescore(stream);
    }
    note(notes, straggles ? 64 : 4);
  }

  /** Several megabytes, even compressed. */
  static void flood() {
    for (int i = 0; i < 500_000; i++) {
      GpuProf.counter("noise", ThreadLocalRandom.current().nextLong());
    }
  }

  static void failAtFirst(String notes) throws IOException {
    plain(notes);
    if (TaskContext.get().partitionId() == 1 && TaskContext.get().attemptNumber() == 0) {
      throw new IllegalStateException("planted");
    }
  }

  @GpuRegion("forward")
  private static void forward(Stream stream, int kernels) {
    for (int i = 0; i < kernels; i++) {
      launch(stream);
    }
  }

  private static void launch(Stream stream) {
    stream.launch((int) TaskContext.get().taskAttemptId() + 1);
  }

  @GpuRegion("score")
  private static void score(Stream stream) {
    spin(stream, 4);
  }

  @GpuRegion("rescore")
  private static void rescore(Stream stream) {
    spin(stream, 60);
  }

  private static void spin(Stream stream, int kernels) {
    for (int i = 0; i < kernels; i++) {
      stream.spin(SPIN_NANOS);
    }
    stream.synchronize();
  }

  private static void note(String notes, int kernels) throws IOException {
    String application = SparkEnv.get().conf().getAppId();
    Path folder = Files.createDirectories(Path.of(notes, application));
    long id = TaskContext.get().taskAttemptId();
    Path partial = Files.writeString(folder.resolve("partial-" + id), describe(kernels));
    Files.move(partial, folder.resolve("task-" + id));
  }

  private static String describe(int kernels) {
    TaskContext task = TaskContext.get();
    return String.format(
        "{\"id\": %d, \"stage\": %d, \"stage_attempt\": %d, \"partition\": %d, \"attempt\": %d,"
            + " \"kernels\": %d, \"executor\": \"%s\", \"pid\": %d}",
        task.taskAttemptId(),
        task.stageId(),
        task.stageAttemptNumber(),
        task.partitionId(),
        task.attemptNumber(),
        kernels,
        SparkEnv.get().executorId(),
        ProcessHandle.current().pid());
  }
}
