package dev.gpuprof.spark;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import scala.Option;

/** The driver's part: it logs the application's work and answers the executors. */
final class ProfiledApplication {
  private static final int QUEUED_LINES = 100_000;

  /** Executors begin their own wait a little later, and then say how it went. */
  private static final Duration GOODBYE_ALLOWANCE = Duration.ofSeconds(2);

  private final SparkContext spark;
  private final Settings settings;
  private final StageTable stages = new StageTable();
  private final Roster roster = new Roster();
  private final DriverLog log = new DriverLog(QUEUED_LINES);
  private final JobListener listener;
  private final DriverUpload upload;
  private final Uploader uploader;

  /** Read once, so that a step of the wall clock has no effect. */
  private final long unixNanosAtZero =
      Duration.between(Instant.EPOCH, Instant.now()).toNanos() - System.nanoTime();

  private volatile String id;

  ProfiledApplication(SparkContext spark, Settings settings) throws Refusal {
    this.spark = spark;
    this.settings = settings;
    upload = new DriverUpload(new Store(spark.hadoopConfiguration()), out(settings), log);
    uploader = new Uploader(upload, settings.uploadPeriod, this::warnOfFailedWrite);
    listener = new JobListener(settings, stages, roster, this::addLine);
  }

  void listen() {
    spark.addSparkListener(listener);
  }

  void start(String applicationId) {
    Option<String> attempt = spark.applicationAttemptId();
    upload.nameAfter(applicationId, attempt.isDefined() ? attempt.get() : null);
    log.open(applicationId, spark.appName(), spark.version());
    uploader.start();
    id = applicationId;
  }

  /** All executors share the thread that calls this, so it never waits. */
  String[] answer(String[] message) {
    switch (Request.valueOf(message[0])) {
      case CLOCK:
        return fields(unixNanosAtZero + System.nanoTime());
      case APPLICATION:
        return fields(id);
      case FOLDER:
        boolean hasFailed = uploader.failures() > 0;
        Path run = upload.runFolder();
        return fields(run == null && hasFailed ? "" : run);
      case STAGE:
        Stage stage = stages.find(Integer.parseInt(message[1]), Integer.parseInt(message[2]));
        return stage == Stage.UNKNOWN ? fields(null) : stage.toFields();
      case HELLO:
        roster.joined(message[1]);
        break;
      case COPIED:
        roster.copied(message[1], Long.parseLong(message[2]));
        break;
      case REFUSED:
        roster.refused(message[1], message[2]);
        break;
      case GOODBYE:
        roster.left(message[1], message.length > 2 ? message[2] : null);
        break;
    }
    return fields(null);
  }

  void finish() throws InterruptedException {
    if (id == null) {
      return;
    }
    long deadline = Threads.deadlineIn(settings.uploadWait);
    listener.awaitLastEvent(Threads.deadlineIn(settings.uploadWait.dividedBy(2)));
    uploader.beginLastRound();
    roster.awaitLastCopies(deadline + GOODBYE_ALLOWANCE.toNanos());
    String cause = uploader.awaitLastRound(deadline);
    Path run = upload.runFolder();
    if (run == null) {
      Log.warn("nothing was written to " + settings.out + ": " + cause);
      return;
    }
    if (cause != null) {
      Log.warn("the driver's log in " + run + " is incomplete: " + cause);
    }
    if (roster.anyJoined()) {
      Log.info("for the report and the trace, run: " + DriverUpload.mergeCommand(run));
    } else {
      Log.warn("no executor was profiled");
    }
  }

  private void addLine(String kind, ObjectNode fields) {
    if (log.add(kind, fields)) {
      uploader.uploadSoon();
    }
  }

  private void warnOfFailedWrite(String cause) {
    Log.warn("the driver can't write to " + settings.out + ", and will keep trying: " + cause);
  }

  private static Path out(Settings settings) throws Refusal {
    try {
      return new Path(settings.out);
    } catch (IllegalArgumentException e) {
      throw new Refusal(Keys.PREFIX + "out is no path: " + e.getMessage());
    }
  }

  private static String[] fields(Object valueOrNull) {
    return valueOrNull == null ? new String[0] : new String[] {valueOrNull.toString()};
  }
}
