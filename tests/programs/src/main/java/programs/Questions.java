package programs;

import static programs.Regions.in;

import dev.gpuprof.AllocationRecord;
import dev.gpuprof.GpuDevice;
import dev.gpuprof.GpuProf;
import dev.gpuprof.MemoryLevel;
import dev.gpuprof.MemorySnapshot;
import dev.gpuprof.SourceState;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;

/**
 * Asks the API. The argument names the scenario. Each answer is a line of a label and its values,
 * with tabs between them.
 */
final class Questions {
  private Questions() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Questions.class.getDeclaredMethod(args[0]).invoke(null);
  }

  /** Never starts CUDA. */
  static void idle() {
    printDevices("device");
    printState("state");
  }

  static void devices() {
    printDevices("before CUDA");
    Stream stream = Stream.onDevice(0);
    stream.launchIn("after", 3);
    stream.synchronize();
    printDevices("started");
    Driver.allocateDevice(stream.device, 1L << 30);
    printDevices("allocated");
  }

  static void state() {
    printState("before CUDA");
    Stream.onDevice(0);
    printState("started");
    GpuProf.stop();
    printState("stopped");
  }

  static void memory() {
    long gpu = Stream.onDevice(0).device;
    long start = System.nanoTime();
    in("weights", () -> Driver.allocateDevice(gpu, 5_000_011));
    in("scratch", () -> Driver.free(gpu, Driver.allocateDevice(gpu, 3_000_017)));
    Driver.free(gpu, Driver.allocateManaged(gpu, 500_009));
    Driver.allocatePinned(gpu, 600_011);
    long end = System.nanoTime();
    MemorySnapshot first = GpuProf.memory();
    for (AllocationRecord record : first.recent()) {
      boolean inTime = start <= record.nanoTime() && record.nanoTime() <= end;
      String event = record.isFree() ? "free" : "allocate";
      String region = record.region().orElse("-");
      print("record", event, record.kind(), record.bytes(), record.device().orElse(-1), region);
      print("when and where", inTime, record.address());
    }

    GpuProf.resetPeakMemory();
    printLevels("reset", GpuProf.memory());
    for (int i = 1; i <= 200; i++) {
      Driver.free(gpu, Driver.allocateDevice(gpu, i));
    }
    MemorySnapshot last = GpuProf.memory();
    printLevels("first", first);
    printLevels("last", last);
    print("kept", last.recent().size(), last.recent().stream().mapToLong(r -> r.bytes()).sum());
  }

  /** The second kernel is still running when the first report is asked for. */
  static void report() {
    Stream stream = Stream.onDevice(0);
    stream.launchIn("first", 1);
    in("queued", () -> stream.spin(100 * Stream.MILLISECOND));
    GpuProf.report().lines().forEach(line -> print("early", line));
    stream.launchIn("second", 2);
    stream.synchronize();
    GpuProf.report().lines().forEach(line -> print("late", line));
  }

  /** Four threads ask everything, while this one launches, allocates, stops and starts. */
  static void crowd() {
    Stream stream = Stream.onDevice(0);
    CompletableFuture<?>[] askers = new CompletableFuture<?>[4];
    for (int i = 0; i < askers.length; i++) {
      askers[i] = CompletableFuture.runAsync(Questions::askAll, task -> new Thread(task).start());
    }
    CompletableFuture<Void> all = CompletableFuture.allOf(askers);
    int launches = 0;
    while (!all.isDone()) {
      stream.launchIn("busy", 1);
      Driver.free(stream.device, Driver.allocateDevice(stream.device, 1000));
      launches++;
      GpuProf.stop();
      GpuProf.start();
    }
    all.join();
    print("launches", launches, GpuProf.memory().currentBytes());
  }

  private static void askAll() {
    for (int i = 0; i < 3; i++) {
      GpuProf.resetPeakMemory();
      boolean sound =
          !GpuProf.devices().isEmpty()
              && GpuProf.memory().peakBytes() <= 1000
              && GpuProf.state().source("cuda").orElseThrow().isOn()
              && GpuProf.report().contains("Recorded by gpuprof");
      print("sound", sound);
    }
  }

  private static void printDevices(String label) {
    for (GpuDevice device : GpuProf.devices()) {
      print(
          label,
          device.ordinal(),
          device.name(),
          device.uuid(),
          device.computeCapability(),
          device.totalBytes(),
          device.freeBytes().orElse(-1),
          device.usedBytes().orElse(-1));
    }
  }

  private static void printState(String label) {
    print(label, "recording", GpuProf.state().isRecording(), "");
    for (SourceState source : GpuProf.state().sources()) {
      print(label, source.name(), source.isOn(), source.detail());
    }
  }

  private static void printLevels(String label, MemorySnapshot memory) {
    print(label, "all", memory.currentBytes(), memory.peakBytes());
    printLevel(label, "device 0", memory.device(0).driver());
    printLevel(label, "managed", memory.managed());
    printLevel(label, "pinned", memory.pinned());
  }

  private static void printLevel(String label, String name, MemoryLevel level) {
    print(label, name, level.currentBytes(), level.peakBytes());
  }

  private static void print(String label, Object... values) {
    StringJoiner line = new StringJoiner("\t").add(label);
    for (Object value : values) {
      line.add(value.toString());
    }
    System.out.println(line);
  }
}
