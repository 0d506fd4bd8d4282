package dev.gpuprof.spark;

import java.util.Map;
import java.util.Properties;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * Spark SQL submits most stages from a pool, so that all are named after the same line of the JDK.
 * These take their query's description instead.
 */
final class QueryNames {
  private static final String FROM_POOL = "$anonfun$";
  private static final int LONGEST = 100;

  private final Map<String, String> descriptions = new Recent<>(1_000);

  /** By reflection, because an application need not have Spark SQL. */
  void note(SparkListenerEvent event) {
    Class<?> type = event.getClass();
    if (!type.getName().endsWith("SparkListenerSQLExecutionStart")) {
      return;
    }
    try {
      Object description = type.getMethod("description").invoke(event);
      String text =
          description == null ? "" : description.toString().strip().replaceAll("\\s+", " ");
      if (!text.isEmpty()) {
        String id = type.getMethod("executionId").invoke(event).toString();
        descriptions.put(id, text.substring(0, Math.min(text.length(), LONGEST)));
      }
    } catch (ReflectiveOperationException e) {
      // The stages keep Spark's names.
    }
  }

  /** The properties may be null. */
  String nameOf(String stageName, Properties properties) {
    return properties != null && stageName.startsWith(FROM_POOL)
        ? descriptions.getOrDefault(properties.getProperty("spark.sql.execution.id"), stageName)
        : stageName;
  }
}
