package dev.gpuprof.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * The class to name in {@code spark.plugins}. The {@code spark.gpuprof.*} keys are its settings.
 */
public final class GpuProfPlugin implements SparkPlugin {
  /** For Spark. */
  public GpuProfPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverSide();
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorSide();
  }
}
