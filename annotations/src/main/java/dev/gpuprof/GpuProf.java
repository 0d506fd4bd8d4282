package dev.gpuprof;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/**
 * Regions, marks and counters from code, control of the recording, and questions about the GPUs,
 * their memory and the recording so far.
 *
 * <p>Every method is safe on any thread, throws nothing, and without the agent does nothing or
 * returns an empty value. A null name is recorded as {@code "null"}. A recording holds 65,536
 * distinct names of up to 1,024 bytes, so keep changing values out of names and put them in a
 * {@link #counter}.
 */
public final class GpuProf {
  private GpuProf() {}

  /**
   * Opens a region on this thread.
   *
   * <pre>
   * try (Region region = GpuProf.region("load batch")) { ... }
   * </pre>
   *
   * <p>{@code javac -Xlint:try} warns that the variable is unused. Name it {@code _} on Java 22 and
   * later, or add {@code @SuppressWarnings("try")} to the method.
   *
   * @param name the region's name
   * @return the region to close, never null
   */
  public static Region region(String name) {
    return Region.open(name);
  }

  /**
   * Records an instant on this thread.
   *
   * @param name what happened
   */
  public static void mark(String name) {
    AgentBridge.mark(name);
  }

  /**
   * Records a value, which the trace draws as a graph over time.
   *
   * @param name the counter's name
   * @param value its value from now on
   */
  public static void counter(String name, long value) {
    AgentBridge.counter(name, value);
  }

  /**
   * Ends one iteration of the main loop. The step began at the previous call, or when recording
   * started.
   */
  public static void step() {
    AgentBridge.step();
  }

  /**
   * Records work that was timed elsewhere, such as a request's wait in a queue. No GPU work belongs
   * to a span. One that ends before it starts is counted as a loss and left out.
   *
   * @param name the span's name
   * @param startNanos its start, from {@link System#nanoTime()}
   * @param endNanos its end, from the same clock
   */
  public static void span(String name, long startNanos, long endNanos) {
    AgentBridge.span(name, startNanos, endNanos);
  }

  /**
   * Starts recording in the whole JVM, unless it is on. With the agent option {@code start=manual},
   * nothing is recorded before this call. Regions that are open at this moment stay unrecorded.
   */
  public static void start() {
    AgentBridge.setRecording(true);
  }

  /**
   * Stops recording in the whole JVM, unless it is off. Waits for queued GPU work, at most for the
   * time in the agent option {@code gpu_wait}. A later {@link #start()} adds to the same recording.
   */
  public static void stop() {
    AgentBridge.setRecording(false);
  }

  /**
   * Writes what has been kept so far as a whole recording, with its report and trace. Recording
   * goes on, or stays off. With the agent option {@code keep}, that is the last stretch of time.
   *
   * <p>It waits as {@link #report()} does, so keep this call off a thread that serves requests.
   *
   * @return the new folder; if there is none, the source {@code dump} of {@link #state()} says why
   */
  public static Optional<Path> dump() {
    return Answer.to("dump").first("ok").path(0);
  }

  /**
   * Lists the GPUs that CUDA shows to this process, with their free and used memory at this moment.
   *
   * <p>It never starts CUDA in the JVM. If the program has not started it, the first call has a
   * child process do so, which can take seconds.
   *
   * @return the devices by ordinal, unmodifiable; if it is empty, {@link #state()} then says why
   */
  public static List<GpuDevice> devices() {
    return Answer.to("devices").all("device", GpuDevice::new);
  }

  /**
   * Returns the memory that this process has allocated: now, at its peak, and the latest
   * allocations and frees. It does not wait for the GPU.
   *
   * @return the figures at this moment; zeros without the agent, or with its option {@code
   *     memory=off}
   */
  public static MemorySnapshot memory() {
    return new MemorySnapshot(Answer.to("memory"));
  }

  /**
   * Lowers every peak of {@link #memory()} to its current level, to measure the peak of what comes
   * next. The report's peaks, and PyTorch's own, stay as they are.
   */
  public static void resetPeakMemory() {
    AgentBridge.ask("resetPeakMemory");
  }

  /**
   * Says whether the agent is recording, and for each of its sources whether it works or why not.
   *
   * @return the state at this moment
   */
  public static ProfilerState state() {
    return new ProfilerState(AgentBridge.present(), Answer.to("state"));
  }

  /**
   * Returns the text report of all that has been recorded so far. Recording goes on.
   *
   * <p>It waits for queued GPU work as {@link #stop()} does. A child process then reads the whole
   * recording, for at most the time in the agent option {@code export_wait}, so keep this call out
   * of the code that you measure.
   *
   * @return the report, or one line that starts with {@code gpuprof:} and says why there is none;
   *     empty without the agent
   */
  public static String report() {
    return Answer.to("report").first("report").text(0);
  }

  /**
   * Carries the regions that are open on this thread now to wherever the task runs. Its GPU work
   * then belongs to them, even after they have ended.
   *
   * @param task the work for another thread
   * @return a task that may run any number of times; the argument if there is nothing to carry
   */
  public static Runnable wrap(Runnable task) {
    return Carried.runnable(task);
  }

  /**
   * As {@link #wrap(Runnable)}, for a task with a result.
   *
   * @param task the work for another thread
   * @param <T> the type of the result
   * @return a task that may run any number of times; the argument if there is nothing to carry
   */
  public static <T> Callable<T> wrap(Callable<T> task) {
    return Carried.callable(task);
  }

  /**
   * Returns an executor that wraps each task at the moment it is handed in.
   *
   * @param executor the executor that runs the tasks
   * @return the wrapping executor; the argument without the agent
   */
  public static Executor wrap(Executor executor) {
    if (executor instanceof ExecutorService) {
      return wrap((ExecutorService) executor);
    }
    if (executor == null || !AgentBridge.present()) {
      return executor;
    }
    return task -> executor.execute(Carried.runnable(task));
  }

  /**
   * Returns a service that wraps each task given to {@code execute}, {@code submit}, {@code
   * invokeAll} or {@code invokeAny}. Shutting either one down shuts down both.
   *
   * @param service the service that runs the tasks
   * @return the wrapping service; the argument without the agent
   */
  public static ExecutorService wrap(ExecutorService service) {
    if (service == null || service instanceof CarryingExecutorService || !AgentBridge.present()) {
      return service;
    }
    return new CarryingExecutorService(service);
  }
}
