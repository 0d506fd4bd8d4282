package dev.gpuprof.spark;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.Resubmitted$;
import org.apache.spark.Success$;
import org.apache.spark.TaskCommitDenied;
import org.apache.spark.TaskEndReason;
import org.apache.spark.TaskKilled;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerExecutorAdded;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.scheduler.TaskInfo;

/** Turns the scheduler's events into the table of stages and the lines of the driver's log. */
final class JobListener extends SparkListener {
  private static final int LONGEST_REASON = 300;

  /** The reason for an executor that is no longer needed, as under dynamic allocation. */
  private static final String RELEASED = "Executor killed by driver.";

  private final Settings settings;
  private final StageTable stages;
  private final Roster roster;
  private final BiConsumer<String, ObjectNode> log;
  private final QueryNames queries = new QueryNames();
  private final CountDownLatch running = new CountDownLatch(1);

  JobListener(
      Settings settings, StageTable stages, Roster roster, BiConsumer<String, ObjectNode> log) {
    this.settings = settings;
    this.stages = stages;
    this.roster = roster;
    this.log = log;
  }

  /** Spark 4 stops its plugins while events may still be queued. */
  void awaitLastEvent(long deadline) throws InterruptedException {
    running.await(Threads.nanosUntil(deadline), TimeUnit.NANOSECONDS);
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd event) {
    running.countDown();
  }

  @Override
  public void onExecutorAdded(SparkListenerExecutorAdded event) {
    String id = event.executorId();
    ObjectNode fields = DriverLog.fields().put("id", id);
    fields.put("host", event.executorInfo().executorHost());
    log.accept("executor", fields.put("picked", settings.picksExecutor(id)));
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    if (running.getCount() == 0) {
      return;
    }
    boolean isCopied = roster.removed(event.executorId());
    ObjectNode fields = DriverLog.fields().put("id", event.executorId());
    String reason = Log.firstLine(String.valueOf(event.reason()));
    if (!reason.equals(RELEASED)) {
      fields.put("reason", reason.substring(0, Math.min(reason.length(), LONGEST_REASON)));
      log.accept("executor_lost", fields);
    } else if (isCopied) {
      log.accept("executor_released", fields);
    }
  }

  @Override
  public void onJobStart(SparkListenerJobStart event) {
    stages.jobStarted(event.jobId(), stageIds(event));
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd event) {
    stages.jobEnded(event.jobId());
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    queries.note(event);
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted event) {
    StageInfo info = event.stageInfo();
    String name = queries.nameOf(info.name(), event.properties());
    Stage stage = stages.submitted(info.stageId(), info.attemptNumber(), name);
    if (settings.picksStage(info.stageId(), stage.job)) {
      ObjectNode fields = DriverLog.fields().put("id", info.stageId());
      fields.put("attempt", info.attemptNumber());
      if (stage.job != null) {
        fields.put("job", stage.job);
      }
      log.accept("stage", fields.put("name", stage.name));
    }
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart event) {
    roster.gaveTask(event.taskInfo().executorId());
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    Stage stage = stages.find(event.stageId(), event.stageAttemptId());
    // A task whose output is lost with its executor is announced a second time, as resubmitted.
    if (event.reason() instanceof Resubmitted$
        || !settings.picksStage(event.stageId(), stage.job)) {
      return;
    }
    TaskInfo info = event.taskInfo();
    TaskMetrics metrics = event.taskMetrics();
    long millis =
        metrics != null ? metrics.executorRunTime() : info.finishTime() - info.launchTime();
    long records =
        metrics != null
            ? metrics.inputMetrics().recordsRead() + metrics.shuffleReadMetrics().recordsRead()
            : 0;
    log.accept(
        "task",
        DriverLog.fields()
            .put("id", info.taskId())
            .put("stage", event.stageId())
            .put("stage_attempt", event.stageAttemptId())
            .put("partition", info.partitionId())
            .put("attempt", info.attemptNumber())
            .put("executor", info.executorId())
            .put("outcome", outcome(event.reason()))
            .put("run_ns", TimeUnit.MILLISECONDS.toNanos(Math.max(0, millis)))
            .put("records_read", records));
  }

  private static String outcome(TaskEndReason reason) {
    if (reason instanceof Success$) {
      return "succeeded";
    } else if (reason instanceof ExecutorLostFailure) {
      return "lost";
    }
    return reason instanceof TaskKilled || reason instanceof TaskCommitDenied ? "killed" : "failed";
  }

  /** By reflection, because the method returns another type of Seq in each release of Scala. */
  private static Set<Integer> stageIds(SparkListenerJobStart event) {
    Object sequence;
    try {
      sequence = SparkListenerJobStart.class.getMethod("stageIds").invoke(event);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    Set<Integer> ids = new HashSet<>();
    scala.collection.Iterator<?> each = ((scala.collection.Iterable<?>) sequence).iterator();
    while (each.hasNext()) {
      ids.add((Integer) each.next());
    }
    return ids;
  }
}
