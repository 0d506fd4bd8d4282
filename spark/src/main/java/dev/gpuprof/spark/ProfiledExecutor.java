package dev.gpuprof.spark;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import dev.gpuprof.hooks.Hooks;
import java.time.Duration;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.deploy.SparkHadoopUtil;

/** An executor that has the agent, from its start to its last copy. */
final class ProfiledExecutor {
  private static final Duration STAGE_PATIENCE = Duration.ofSeconds(2);
  private static final Duration LINGER = Duration.ofMillis(500);

  /** GPU work reaches the recording up to about a second after it has run. */
  private static final Duration SETTLING = Duration.ofSeconds(2);

  /** In local mode, the agent outlives an application. */
  private static volatile boolean stoppedByEarlierApplication;

  private final PluginContext context;
  private final String id;
  private final Settings settings;
  private final DriverLink driver;
  private final StageLookup stages;
  private final RecordingSwitch recording;
  private final TaskRegions regions;
  private final EndedTasks ended;
  private final ExecutorUpload upload;
  private final Uploader uploader;
  private boolean finished;

  ProfiledExecutor(PluginContext context, Settings settings, DriverLink driver) {
    this.context = context;
    this.settings = settings;
    this.driver = driver;
    id = context.executorID();
    Store store = new Store(SparkHadoopUtil.get().newConfiguration(context.conf()));
    boolean mayBeReleased = context.conf().getBoolean("spark.dynamicAllocation.enabled", false);
    ended = new EndedTasks(SETTLING, mayBeReleased ? this::copyBeforeRelease : null);
    upload = new ExecutorUpload(id, driver, store, ended);
    uploader = new Uploader(upload, settings.uploadPeriod, this::warnOfFailedCopy);
    stages =
        new StageLookup(
            (stage, attempt) -> driver.ask(Request.STAGE, stage, attempt), STAGE_PATIENCE);
    recording = new RecordingSwitch(Hooks::setRecording, LINGER);
    regions = new TaskRegions(settings, stages, recording);
  }

  void start() throws InterruptedException {
    // In local mode there is no id yet, or that of an earlier application.
    if (!id.equals(Settings.LOCAL_EXECUTOR) && context.conf().contains("spark.app.id")) {
      upload.join(context.conf().getAppId());
    }
    if (settings.picksTasks()) {
      Hooks.setRecording(false);
    } else if (stoppedByEarlierApplication) {
      Hooks.setRecording(true);
    }
    MetricRegistry metrics = context.metricRegistry();
    metrics.register("gpuTime", gauge(Agent.Total.GPU_NANOS));
    metrics.register("kernels", gauge(Agent.Total.KERNELS));
    metrics.register("copiedBytes", gauge(Agent.Total.COPIED_BYTES));
    metrics.register("uploadFailures", (Gauge<Long>) uploader::failures);
    LocalFolder.copyBegins();
    driver.tell(Request.HELLO, id);
    uploader.start();
  }

  void taskBegins(TaskContext task) {
    ended.taskBegins();
    regions.begin(task);
  }

  void taskEnded(boolean failed) {
    regions.end(failed);
    ended.taskEnded();
  }

  /** A second caller waits for the first. */
  synchronized void finish() throws InterruptedException {
    if (finished) {
      return;
    }
    finished = true;
    long deadline = Threads.deadlineIn(settings.uploadWait);
    stoppedByEarlierApplication = true;
    recording.close(Threads.deadlineIn(settings.uploadWait.dividedBy(2)));
    uploader.beginLastRound();
    String cause = uploader.awaitLastRound(deadline);
    if (cause == null) {
      cause = upload.whatIsLeftOut();
    }
    if (cause == null) {
      LocalFolder.copyIsComplete();
      driver.tell(Request.GOODBYE, id);
    } else {
      String problem = cause + upload.whereItStays();
      if (!id.equals(Settings.LOCAL_EXECUTOR)) {
        Log.warn(Roster.incompleteCopy(id, problem));
      }
      driver.tell(Request.GOODBYE, id, problem);
    }
    ended.close();
    stages.close();
    driver.close();
  }

  /** YARN kills a released executor 250 ms after SIGTERM, which is too soon for a last copy. */
  private void copyBeforeRelease() {
    uploader.uploadSoon();
  }

  private void warnOfFailedCopy(String cause) {
    Log.warn("executor " + id + " can't copy its recording, and will keep trying: " + cause);
  }

  private static Gauge<Long> gauge(Agent.Total total) {
    long ofEarlierApplications = stoppedByEarlierApplication ? Agent.total(total) : 0;
    return () -> Agent.total(total) - ofEarlierApplications;
  }
}
