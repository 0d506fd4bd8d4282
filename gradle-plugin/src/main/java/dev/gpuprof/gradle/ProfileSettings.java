package dev.gpuprof.gradle;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import javax.inject.Inject;
import org.gradle.api.Action;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.model.ObjectFactory;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;

/**
 * The agent's options, and the budgets. An option that is not set keeps the agent's default, or the
 * value of its {@code GPUPROF_} variable. Sizes and times are written as for the agent: {@code
 * "64MB"}, {@code "1.5s"}.
 */
public abstract class ProfileSettings {
  private final Budgets budgets;
  private final List<String> overrides = new ArrayList<>();

  /** For Gradle. */
  @Inject
  public ProfileSettings(ObjectFactory objects) {
    budgets = objects.newInstance(Budgets.class);
  }

  /**
   * The folder in which each run gets a new folder. The project's is {@code build/gpuprof}, and a
   * task's is the folder of its name in that.
   */
  public abstract DirectoryProperty getOut();

  /** {@code "auto"} records from the start, and {@code "manual"} from {@code GpuProf.start()}. */
  public abstract Property<String> getStart();

  /** Patterns of methods to make regions of, such as {@code com.acme.Model#forward}. */
  public abstract ListProperty<String> getInclude();

  /** Patterns of methods to make no regions of, even if they are annotated or included. */
  public abstract ListProperty<String> getExclude();

  /** Whether to record kernels, copies, memsets, waits and GPU memory. */
  public abstract Property<Boolean> getGpu();

  /** The libcupti to use, or its folder. */
  public abstract RegularFileProperty getCupti();

  /** Whether the GPUs are AMD's, which is the agent's {@code gpu=rocm}. */
  public abstract Property<Boolean> getRocm();

  /** The librocprofiler-sdk to use, its folder or a ROCm installation. */
  public abstract RegularFileProperty getRocprofiler();

  /** Whether to save the thread trace of each picked launch on an AMD GPU. */
  public abstract Property<Boolean> getThreadTrace();

  /** The shader engines to trace, as a mask such as {@code 0xf}. */
  public abstract Property<String> getThreadTraceEngines();

  /** The compute unit of each engine whose instructions are traced. */
  public abstract Property<Integer> getThreadTraceCu();

  /** The GPU memory for one launch's thread trace. */
  public abstract Property<String> getThreadTraceBuffer();

  /** The size that thread traces and their code may reach on disk. */
  public abstract Property<String> getThreadTraceSize();

  /** Whether to record the NVTX ranges of native libraries. */
  public abstract Property<Boolean> getNvtx();

  /** Whether to record PyTorch's operators. */
  public abstract Property<Boolean> getOps();

  /** Whether to record the operators' inputs. */
  public abstract Property<Boolean> getShapes();

  /** How to record allocations and tensors: {@code "on"}, {@code "off"} or {@code "stacks"}. */
  public abstract Property<String> getMemory();

  /** Whether to record the JVM's pauses, and sample the threads that feed the GPU. */
  public abstract Property<Boolean> getJvm();

  /** The mean time between a thread's samples. */
  public abstract Property<String> getSample();

  /** The most Java frames in a stack. */
  public abstract Property<Integer> getDepth();

  /** The stack of each launch: {@code "off"}, {@code "java"} or {@code "mixed"}. */
  public abstract Property<String> getStacks();

  /** Takes the stack of one launch in this many. */
  public abstract Property<Integer> getStacksEvery();

  /**
   * How to sample inside kernels: {@code "off"}, {@code "on"}, {@code "continuous"} or {@code
   * "exact"}.
   */
  public abstract Property<String> getPc();

  /** The cycles between samples, a power of two. */
  public abstract Property<Integer> getPcPeriod();

  /** The size of the hardware's buffer for samples. */
  public abstract Property<String> getPcBuffer();

  /** The size of the buffer in which samples are sorted. */
  public abstract Property<String> getPcScratch();

  /** Whether to count each instruction of the picked launches. */
  public abstract Property<Boolean> getInstructions();

  /** The size that the kernels' code may reach in a recording. */
  public abstract Property<String> getCodeSize();

  /** Hardware counters for each picked launch, such as {@code "roofline+occupancy"}. */
  public abstract Property<String> getCounters();

  /** Whether to take all passes of the counters from one launch. */
  public abstract Property<Boolean> getReplay();

  /** Patterns of the kernels to pick. */
  public abstract ListProperty<String> getKernels();

  /** Patterns of the regions in which launches are picked. */
  public abstract ListProperty<String> getKernelsIn();

  /** Which of each kernel's launches to pick, such as {@code "10-20"}. */
  public abstract Property<String> getLaunches();

  /** Counters of the whole device, such as {@code "sm+dram+power"}. */
  public abstract Property<String> getDeviceCounters();

  /** The time between the device's samples. */
  public abstract Property<String> getDevicePeriod();

  /** Derived metrics, each as {@code NAME=EXPRESSION}. */
  public abstract ListProperty<String> getDerive();

  /** What an outside tool is sent: {@code "off"}, or a list such as {@code "nvtx+itt+ops"}. */
  public abstract Property<String> getMarkers();

  /** The size of the ring that holds records until they are written. */
  public abstract Property<String> getBuffer();

  /** Whether the ring is a mapped file, which survives a crash. */
  public abstract Property<Boolean> getBufferFile();

  /** The size that a recording's segments may reach. */
  public abstract Property<String> getDisk();

  /** How long stopping waits for GPU work that is still queued. */
  public abstract Property<String> getGpuWait();

  /** Whether to write the trace and the report at exit. */
  public abstract Property<Boolean> getExport();

  /** How long exit waits for the trace and the report. */
  public abstract Property<String> getExportWait();

  /** Whether to print the summary at exit. */
  public abstract Property<Boolean> getSummary();

  /** How long to wait before recording, or before the rest of the schedule. */
  public abstract Property<String> getDelay();

  /** How long to record, or to follow the rest of the schedule. */
  public abstract Property<String> getDuration();

  /** The steps to let pass first. */
  public abstract Property<Integer> getSkipSteps();

  /** The steps to trace without recording them. */
  public abstract Property<Integer> getWarmupSteps();

  /** The steps to record. */
  public abstract Property<Integer> getRecordSteps();

  /** Patterns of the regions during which to record. */
  public abstract ListProperty<String> getDuring();

  /** How many times to record: a number, or {@code "forever"}. */
  public abstract Property<String> getRepeat();

  /** The share of the time to record, such as {@code "1%"}. */
  public abstract Property<String> getAlwaysOn();

  /** The length of each slice of {@link #getAlwaysOn}. */
  public abstract Property<String> getSlice();

  /** Whether to wait for the device before each start and stop. */
  public abstract Property<Boolean> getSync();

  /** Whether to listen for {@code gpuprof ctl}. */
  public abstract Property<Boolean> getControl();

  /** Whether to register the MXBean at start-up. */
  public abstract Property<Boolean> getJmx();

  /** Whether a stop detaches CUPTI: {@code "auto"}, {@code "on"} or {@code "off"}. */
  public abstract Property<String> getDetach();

  /** What the flight recorder keeps, such as {@code "30s+200MB"}. */
  public abstract Property<String> getKeep();

  /** The time limits that set off a dump, each as {@code REGION:TIME}. */
  public abstract ListProperty<String> getDumpSlow();

  /** Whether a failed GPU allocation sets off a dump. */
  public abstract Property<Boolean> getDumpOom();

  /** The least time between two dumps that are set off. */
  public abstract Property<String> getDumpEvery();

  /** The size that the dumps may reach together. */
  public abstract Property<String> getDumpDisk();

  /** The process's rank, for merging its recording with others. */
  public abstract Property<Integer> getRank();

  /** Its executor id, likewise. */
  public abstract Property<String> getExecutor();

  /** What the recording calls this machine. */
  public abstract Property<String> getHost();

  /** The limits that fail the task when they are exceeded, or can't be measured. */
  public Budgets getBudgets() {
    return budgets;
  }

  /** Configures {@link #getBudgets}. */
  public void budgets(Action<? super Budgets> configure) {
    configure.execute(budgets);
  }

  /** Options from the command line, as the agent spells them. They win over the properties. */
  List<String> overrides() {
    return overrides;
  }

  /** A task's values replace the project's, but its patterns and budgets add to them. */
  void inherit(ProfileSettings project, String task) {
    getOut().convention(project.getOut().dir(task));
    AgentOptions.LISTS.values().forEach(list -> list.apply(this).addAll(list.apply(project)));
    getCupti().convention(project.getCupti());
    getRocm().convention(project.getRocm());
    getRocprofiler().convention(project.getRocprofiler());
    AgentOptions.SWITCHES.values().forEach(option -> inherit(project, option));
    AgentOptions.TEXTS.values().forEach(option -> inherit(project, option));
    AgentOptions.COUNTS.values().forEach(option -> inherit(project, option));
    budgets.inherit(project.getBudgets());
  }

  private <T> void inherit(ProfileSettings project, Function<ProfileSettings, Property<T>> option) {
    option.apply(this).convention(option.apply(project));
  }
}
