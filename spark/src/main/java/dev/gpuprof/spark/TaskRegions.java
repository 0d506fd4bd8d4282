package dev.gpuprof.spark;

import dev.gpuprof.hooks.Hooks;
import org.apache.spark.TaskContext;

/** Makes a region of each task. Spark calls it on the task's thread. */
final class TaskRegions {
  private static final String NAME = "Spark task";

  private final Settings settings;
  private final StageLookup stages;
  private final RecordingSwitch recording;
  private final ThreadLocal<Task> current = new ThreadLocal<>();

  private static final class Task {
    long token;
    boolean holdsRecordingOn;
  }

  TaskRegions(Settings settings, StageLookup stages, RecordingSwitch recording) {
    this.settings = settings;
    this.stages = stages;
    this.recording = recording;
  }

  void begin(TaskContext context) {
    // Spark leaves out the end of a task that fails in some ways.
    end(true);
    int id = context.stageId();
    if (!settings.picksStage(id, null) && !recording.isOn()) {
      return;
    }
    Stage stage = stages.find(id, context.stageAttemptNumber());
    Task task = new Task();
    current.set(task);
    if (settings.picksTasks() && settings.picksStage(id, stage.job)) {
      task.holdsRecordingOn = true;
      recording.pickedTaskStarts();
    }
    task.token = Hooks.begin(stage.name == null ? NAME : NAME + ": " + stage.name);
    if (stage.job != null) {
      argument(task, "job", stage.job);
    }
    argument(task, "stage", id);
    argument(task, "stage attempt", context.stageAttemptNumber());
    argument(task, "partition", context.partitionId());
    argument(task, "attempt", context.attemptNumber());
    argument(task, "task", context.taskAttemptId());
  }

  /** Spark also reports the failure of a task that never began. */
  void end(boolean failed) {
    Task task = current.get();
    if (task == null) {
      return;
    }
    current.remove();
    if (failed) {
      Hooks.argument(task.token, Hooks.site("failed"), true);
    }
    Hooks.end(task.token);
    if (task.holdsRecordingOn) {
      recording.pickedTaskEnded();
    }
  }

  private static void argument(Task task, String name, long value) {
    Hooks.argument(task.token, Hooks.site(name), value);
  }
}
