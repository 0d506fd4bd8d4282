package dev.gpuprof.spark;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** What Spark calls in an executor. Spark catches what any of these throws, but for init. */
final class ExecutorSide implements ExecutorPlugin {
  /** Before Spark's own hooks, which are at +30, and before the file systems are closed. */
  static final int HOOK_PRIORITY = FileSystem.SHUTDOWN_HOOK_PRIORITY + 40;

  private static final int HOOK_ALLOWANCE_SECONDS = 5;

  private final Runnable exitHook = this::finish;
  private volatile ProfiledExecutor profiled;

  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    if (!fromDriver.containsKey(DriverSide.ENABLED)) {
      return;
    }
    try {
      Settings settings = Settings.of(context.conf());
      if (settings.picksExecutor(context.executorID())) {
        start(context, settings);
      }
    } catch (Throwable e) {
      refuse(context, Log.cause(e));
    }
  }

  @Override
  public void onTaskStart() {
    if (profiled != null) {
      profiled.taskBegins(TaskContext.get());
    }
  }

  @Override
  public void onTaskSucceeded() {
    if (profiled != null) {
      profiled.taskEnded(false);
    }
  }

  @Override
  public void onTaskFailed(TaskFailedReason reason) {
    if (profiled != null) {
      profiled.taskEnded(true);
    }
  }

  @Override
  public void shutdown() {
    finish();
    ShutdownHookManager hooks = ShutdownHookManager.get();
    if (profiled != null && !hooks.isShutdownInProgress()) {
      hooks.removeShutdownHook(exitHook);
    }
  }

  private void start(PluginContext context, Settings settings)
      throws InterruptedException, Refusal {
    AgentLoader.load(settings, context.executorID());
    if (!Agent.knowsClusters()) {
      throw new Refusal("its -javaagent is older than this plugin; use the same release of both");
    }
    ProfiledExecutor executor = new ProfiledExecutor(context, settings, new DriverLink(context));
    // SIGTERM follows the order to stop at once, and Spark's hook does not wait for that stop.
    long limit = settings.uploadWait.toSeconds() + HOOK_ALLOWANCE_SECONDS;
    ShutdownHookManager.get().addShutdownHook(exitHook, HOOK_PRIORITY, limit, TimeUnit.SECONDS);
    executor.start();
    profiled = executor;
  }

  private void finish() {
    try {
      if (profiled != null) {
        profiled.finish();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The driver's log is the one that people read, so it is told too. */
  private static void refuse(PluginContext context, String cause) {
    String id = context.executorID();
    try {
      if (!id.equals(Settings.LOCAL_EXECUTOR)) {
        Log.warn(Roster.notProfiled(id, cause));
      }
      DriverLink driver = new DriverLink(context);
      driver.tell(Request.REFUSED, id, cause);
      driver.close();
    } catch (Throwable e) {
      Log.info("could not tell the driver: " + Log.cause(e));
    }
  }
}
