package dev.gpuprof.spark;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The plugin's lines in Spark's log. Each is one line, with no stack trace. */
final class Log {
  private static final Logger LOGGER = LoggerFactory.getLogger(GpuProfPlugin.class);
  private static final String PREFIX = "gpuprof: ";

  private Log() {}

  static void info(String text) {
    LOGGER.info(PREFIX + "{}", text);
  }

  static void warn(String text) {
    LOGGER.warn(PREFIX + "{}", text);
  }

  static void error(String text) {
    LOGGER.error(PREFIX + "{}", text);
  }

  /** The stack trace is logged at the level DEBUG. */
  static String cause(Throwable e) {
    LOGGER.debug(PREFIX + "caught", e);
    return firstLine(e instanceof Refusal ? e.getMessage() : e.toString());
  }

  static String firstLine(String text) {
    return text.strip().lines().findFirst().orElse("");
  }
}
