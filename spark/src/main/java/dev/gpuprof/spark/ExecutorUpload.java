package dev.gpuprof.spark;

import java.io.IOException;
import java.time.Duration;
import java.util.OptionalLong;
import org.apache.hadoop.fs.Path;

/** Brings an executor's recording to the run's folder. */
final class ExecutorUpload implements Uploader.Source {
  /** In local mode, the executor starts well before the driver has an id or a folder. */
  private static final Duration FIRST_WAIT = Duration.ofSeconds(10);

  private static final Duration LATER_WAIT = Duration.ofSeconds(1);

  private final String executor;
  private final DriverLink driver;
  private final Store store;
  private final EndedTasks ended;
  private boolean joined;
  private Duration driverWait = FIRST_WAIT;
  private RecordingCopy copy;
  private volatile Checkpoint checkpoint;

  /** How many ended tasks the checkpoint holds whole, if that is sure. */
  private OptionalLong tasksHeld = OptionalLong.empty();

  private OptionalLong tasksTold = OptionalLong.empty();

  ExecutorUpload(String executor, DriverLink driver, Store store, EndedTasks ended) {
    this.executor = executor;
    this.driver = driver;
    this.store = store;
    this.ended = ended;
  }

  /** Without this call, the first round asks the driver for the id. */
  void join(String application) {
    Agent.join(executor, application);
    joined = true;
  }

  /** After the last copy: null, or why that is not the whole recording. */
  String whatIsLeftOut() {
    return checkpoint == null || checkpoint.isWhole
        ? null
        : "its last records reached no segment, as happens past spark.gpuprof.disk or on a full"
            + " disk";
  }

  String whereItStays() {
    return checkpoint == null ? "" : "; the recording stays in " + checkpoint.folder.getParent();
  }

  @Override
  public void prepare(boolean last) throws InterruptedException, Refusal {
    if (!joined) {
      join(awaitDriver(Request.APPLICATION, "the driver does not answer"));
    }
    Checkpoint before = checkpoint;
    if (before == null || last) {
      driver.compareClocks();
    }
    OptionalLong settled = ended.settledCount();
    checkpoint = Agent.checkpoint(last);
    tasksHeld = checkpoint.isWhole && !last ? settled : OptionalLong.empty();
    if (before == null) {
      Log.info("executor " + executor + " records into " + checkpoint.folder.getParent());
    } else if (!last && checkpoint.segments > before.segments) {
      driver.compareClocks();
    }
  }

  @Override
  public void upload() throws IOException, InterruptedException, Refusal {
    if (copy == null) {
      String run = awaitDriver(Request.FOLDER, "the driver has not made the run's folder");
      copy = new RecordingCopy(store.folder(new Path(run), "executor-" + executor, "recording"));
    }
    copy.advanceTo(checkpoint);
    if (tasksHeld.isPresent() && !tasksHeld.equals(tasksTold)) {
      tasksTold = tasksHeld;
      driver.tell(Request.COPIED, executor, tasksHeld.getAsLong());
    }
  }

  @Override
  public void close() {
    store.close();
  }

  private String awaitDriver(Request request, String otherwise)
      throws InterruptedException, Refusal {
    String answer = driver.await(request, driverWait);
    if (answer == null || answer.isEmpty()) {
      driverWait = LATER_WAIT;
      throw new Refusal(otherwise);
    }
    return answer;
  }
}
