package dev.gpuprof.agent.jmx;

import java.util.Map;

/**
 * Control of the recording, and live figures of the GPUs. All its types are open ones, so a client
 * needs none of these classes.
 *
 * <p>The single figures are over all GPUs, because consoles can chart only those. One that is
 * unknown is -1.
 */
public interface GpuProfMXBean {
  boolean isRecording();

  String getOutputFolder();

  /** Each source by its name: "on: " or "off: ", and then what is in use, or the cause and fix. */
  Map<String, String> getSources();

  /** The sum of the counters of lost data, of which the report has the details. */
  long getLosses();

  long getDumpsWritten();

  /** Triggers that set off no dump. */
  long getDumpsSkipped();

  /** Its folder; empty before the first. */
  String getLastDump();

  /** By CUDA's ordinal. Empty until the program has started CUDA. */
  Map<Integer, GpuFigures> getGpus();

  /** The mean. */
  double getBusyPercent();

  double getPowerWatts();

  long getUsedBytes();

  long getFreeBytes();

  long getAllocatedBytes();

  long getTensorBytes();

  void start();

  /** Returns false, and sets no end, if recording was on. */
  boolean startFor(long seconds);

  void stop();

  /** Returns the dump's folder, or throws an {@link IllegalStateException} that says why not. */
  String dump();
}
