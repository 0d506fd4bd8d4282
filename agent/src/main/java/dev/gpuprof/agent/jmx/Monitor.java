package dev.gpuprof.agent.jmx;

import dev.gpuprof.hooks.Hooks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/**
 * The MXBean. It asks the recorder itself, because the program may bring an older {@code GpuProf}.
 */
final class Monitor implements GpuProfMXBean {
  private static final long LONGEST_SECONDS = Duration.ofDays(365).getSeconds();

  /** A monitor reads every attribute in turn, and each would cost several calls of the driver. */
  private static final long FRESH_NANOS = Duration.ofMillis(100).toNanos();

  private Map<Integer, GpuFigures> gpus;
  private long readAt;

  @Override
  public boolean isRecording() {
    return Boolean.parseBoolean(status()[1]);
  }

  @Override
  public String getOutputFolder() {
    return status()[2];
  }

  @Override
  public long getLosses() {
    return Long.parseUnsignedLong(status()[3]);
  }

  @Override
  public long getDumpsWritten() {
    return Long.parseLong(status()[4]);
  }

  @Override
  public long getDumpsSkipped() {
    return Long.parseLong(status()[5]);
  }

  @Override
  public String getLastDump() {
    return status()[6];
  }

  @Override
  public Map<String, String> getSources() {
    Map<String, String> sources = new TreeMap<>();
    for (String[] row : ask("status")) {
      if (row[0].equals("source")) {
        sources.put(row[1], (Boolean.parseBoolean(row[2]) ? "on: " : "off: ") + row[3]);
      }
    }
    return sources;
  }

  @Override
  public synchronized Map<Integer, GpuFigures> getGpus() {
    if (gpus == null || System.nanoTime() - readAt > FRESH_NANOS) {
      Map<Integer, GpuFigures> read = new TreeMap<>();
      for (String[] row : ask("gpus")) {
        GpuFigures gpu = new GpuFigures(row);
        read.put(gpu.getOrdinal(), gpu);
      }
      gpus = read;
      readAt = System.nanoTime();
    }
    return gpus;
  }

  @Override
  public double getBusyPercent() {
    Map<Integer, GpuFigures> all = getGpus();
    double sum = sum(all, GpuFigures::getBusyPercent);
    return sum < 0 ? sum : sum / all.size();
  }

  @Override
  public double getPowerWatts() {
    return sum(getGpus(), GpuFigures::getPowerWatts);
  }

  @Override
  public long getUsedBytes() {
    return (long) sum(getGpus(), GpuFigures::getUsedBytes);
  }

  @Override
  public long getFreeBytes() {
    return (long) sum(getGpus(), GpuFigures::getFreeBytes);
  }

  @Override
  public long getAllocatedBytes() {
    return (long) sum(getGpus(), GpuFigures::getAllocatedBytes);
  }

  @Override
  public long getTensorBytes() {
    return (long) sum(getGpus(), GpuFigures::getTensorBytes);
  }

  @Override
  public void start() {
    Hooks.setRecording(true);
  }

  @Override
  public boolean startFor(long seconds) {
    if (seconds < 1 || seconds > LONGEST_SECONDS) {
      throw new IllegalArgumentException(
          "a capture can't last " + seconds + " s; give a duration from a second to a year");
    }
    return Boolean.parseBoolean(outcome("startFor " + seconds * 1000));
  }

  @Override
  public void stop() {
    Hooks.setRecording(false);
  }

  @Override
  public String dump() {
    return outcome("dumpForJmx");
  }

  /** Unknown if any part is, and without a GPU. */
  private static double sum(Map<Integer, GpuFigures> gpus, ToDoubleFunction<GpuFigures> figure) {
    if (gpus.isEmpty() || gpus.values().stream().mapToDouble(figure).anyMatch(part -> part < 0)) {
      return GpuFigures.UNKNOWN;
    }
    return gpus.values().stream().mapToDouble(figure).sum();
  }

  private static String[] status() {
    return ask("status").get(0);
  }

  private static String outcome(String question) {
    String[] row = ask(question).get(0);
    if (!row[0].equals("ok")) {
      throw new IllegalStateException(row[1]);
    }
    return row[1];
  }

  private static List<String[]> ask(String question) {
    String[] texts = Hooks.ask(question);
    if (texts == null) {
      throw new IllegalStateException("gpuprof can't answer; see whether the heap is full");
    }
    List<String[]> rows = new ArrayList<>();
    for (String text : texts) {
      rows.add(text.split("\0", -1));
    }
    return rows;
  }
}
