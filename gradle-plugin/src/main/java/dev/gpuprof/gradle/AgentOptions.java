package dev.gpuprof.gradle;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/** Spells the settings as the agent's {@code KEY=VALUE} pairs. The agent judges the values. */
final class AgentOptions {
  static final Map<String, Function<ProfileSettings, Property<Boolean>>> SWITCHES =
      Map.ofEntries(
          Map.entry("gpu", ProfileSettings::getGpu),
          Map.entry("nvtx", ProfileSettings::getNvtx),
          Map.entry("ops", ProfileSettings::getOps),
          Map.entry("shapes", ProfileSettings::getShapes),
          Map.entry("jvm", ProfileSettings::getJvm),
          Map.entry("instructions", ProfileSettings::getInstructions),
          Map.entry("thread_trace", ProfileSettings::getThreadTrace),
          Map.entry("replay", ProfileSettings::getReplay),
          Map.entry("buffer_file", ProfileSettings::getBufferFile),
          Map.entry("export", ProfileSettings::getExport),
          Map.entry("summary", ProfileSettings::getSummary),
          Map.entry("sync", ProfileSettings::getSync),
          Map.entry("control", ProfileSettings::getControl),
          Map.entry("jmx", ProfileSettings::getJmx),
          Map.entry("dump_oom", ProfileSettings::getDumpOom));

  static final Map<String, Function<ProfileSettings, Property<String>>> TEXTS =
      Map.ofEntries(
          Map.entry("start", ProfileSettings::getStart),
          Map.entry("memory", ProfileSettings::getMemory),
          Map.entry("sample", ProfileSettings::getSample),
          Map.entry("stacks", ProfileSettings::getStacks),
          Map.entry("markers", ProfileSettings::getMarkers),
          Map.entry("buffer", ProfileSettings::getBuffer),
          Map.entry("disk", ProfileSettings::getDisk),
          Map.entry("gpu_wait", ProfileSettings::getGpuWait),
          Map.entry("export_wait", ProfileSettings::getExportWait),
          Map.entry("pc", ProfileSettings::getPc),
          Map.entry("pc_buffer", ProfileSettings::getPcBuffer),
          Map.entry("pc_scratch", ProfileSettings::getPcScratch),
          Map.entry("code_size", ProfileSettings::getCodeSize),
          Map.entry("thread_trace_engines", ProfileSettings::getThreadTraceEngines),
          Map.entry("thread_trace_buffer", ProfileSettings::getThreadTraceBuffer),
          Map.entry("thread_trace_size", ProfileSettings::getThreadTraceSize),
          Map.entry("counters", ProfileSettings::getCounters),
          Map.entry("launches", ProfileSettings::getLaunches),
          Map.entry("device_counters", ProfileSettings::getDeviceCounters),
          Map.entry("device_period", ProfileSettings::getDevicePeriod),
          Map.entry("delay", ProfileSettings::getDelay),
          Map.entry("duration", ProfileSettings::getDuration),
          Map.entry("repeat", ProfileSettings::getRepeat),
          Map.entry("always_on", ProfileSettings::getAlwaysOn),
          Map.entry("slice", ProfileSettings::getSlice),
          Map.entry("detach", ProfileSettings::getDetach),
          Map.entry("keep", ProfileSettings::getKeep),
          Map.entry("dump_every", ProfileSettings::getDumpEvery),
          Map.entry("dump_disk", ProfileSettings::getDumpDisk),
          Map.entry("executor", ProfileSettings::getExecutor),
          Map.entry("host", ProfileSettings::getHost));

  static final Map<String, Function<ProfileSettings, Property<Integer>>> COUNTS =
      Map.of(
          "depth", ProfileSettings::getDepth,
          "stacks_every", ProfileSettings::getStacksEvery,
          "pc_period", ProfileSettings::getPcPeriod,
          "thread_trace_cu", ProfileSettings::getThreadTraceCu,
          "skip_steps", ProfileSettings::getSkipSteps,
          "warmup_steps", ProfileSettings::getWarmupSteps,
          "record_steps", ProfileSettings::getRecordSteps,
          "rank", ProfileSettings::getRank);

  static final Map<String, Function<ProfileSettings, ListProperty<String>>> LISTS =
      new TreeMap<>(
          Map.of(
              "include", ProfileSettings::getInclude,
              "exclude", ProfileSettings::getExclude,
              "kernels", ProfileSettings::getKernels,
              "kernels_in", ProfileSettings::getKernelsIn,
              "derive", ProfileSettings::getDerive,
              "during", ProfileSettings::getDuring,
              "dump_slow", ProfileSettings::getDumpSlow));

  private AgentOptions() {}

  /** All but {@code out}, which differs for each run. */
  static List<String> of(ProfileSettings settings) {
    Map<String, String> values = new TreeMap<>();
    BiConsumer<String, Function<ProfileSettings, ? extends Property<?>>> put =
        (key, option) -> values.put(key, option.apply(settings).map(String::valueOf).getOrNull());
    SWITCHES.forEach(put);
    TEXTS.forEach(put);
    COUNTS.forEach(put);
    values.put("cupti", path(settings.getCupti()));
    values.put("rocprofiler", path(settings.getRocprofiler()));
    if (settings.getRocm().getOrElse(false) && settings.getGpu().getOrElse(true)) {
      values.put("gpu", "rocm");
    }

    List<String> pairs = new ArrayList<>();
    values.values().removeIf(value -> value == null);
    values.forEach((key, value) -> pairs.add(pair(key, value)));
    LISTS.forEach(
        (key, list) -> list.apply(settings).get().forEach(it -> pairs.add(pair(key, it))));
    pairs.addAll(settings.overrides());
    return pairs;
  }

  private static String path(RegularFileProperty file) {
    return file.map(it -> it.getAsFile().getPath()).getOrNull();
  }

  /** Only {@code pattern}, which lies in the folder, has its {@code %p} expanded. */
  static String out(Path folder, String pattern) {
    return pair("out", Path.of(folder.toString().replace("%", "%%"), pattern).toString());
  }

  static String pair(String key, String value) {
    if (value.matches("[^,\"']*")) {
      return key + "=" + value;
    }
    for (String quote : List.of("\"", "'")) {
      if (!value.contains(quote)) {
        return key + "=" + quote + value + quote;
      }
    }
    throw new InvalidUserDataException(
        "gpuprof: " + key + " can't be " + value + ": use a value without both kinds of quote");
  }
}
