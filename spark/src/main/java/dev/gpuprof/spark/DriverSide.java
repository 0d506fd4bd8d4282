package dev.gpuprof.spark;

import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;

/** What Spark calls in the driver. An exception at the start would fail the application. */
final class DriverSide implements DriverPlugin {
  /** Executors do nothing unless they are given this key. */
  static final String ENABLED = "enabled";

  private volatile ProfiledApplication profiled;

  @Override
  public Map<String, String> init(SparkContext spark, PluginContext context) {
    try {
      Settings settings = Settings.of(context.conf());
      OptionCheck.run(settings);
      ProfiledApplication application = new ProfiledApplication(spark, settings);
      application.listen();
      profiled = application;
      return Map.of(ENABLED, "true");
    } catch (Throwable e) {
      Log.error("this application is not profiled: " + Log.cause(e));
      return Map.of();
    }
  }

  /** The first call that has the application's id. */
  @Override
  public void registerMetrics(String applicationId, PluginContext context) {
    try {
      if (profiled != null) {
        profiled.start(applicationId);
      }
    } catch (Throwable e) {
      Log.error("nothing will be copied: " + Log.cause(e));
    }
  }

  @Override
  public Object receive(Object message) {
    return profiled.answer((String[]) message);
  }

  @Override
  public void shutdown() {
    try {
      if (profiled != null) {
        profiled.finish();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
