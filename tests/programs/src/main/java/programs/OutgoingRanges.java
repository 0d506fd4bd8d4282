package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;

/** Regions for an outside NVTX tool. Each mark is named after the regions that should be open. */
final class OutgoingRanges {
  private OutgoingRanges() {}

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "nested":
        Regions.in("outer", () -> Regions.in("größe 世界", () -> GpuProf.mark("outer/größe 世界")));
        break;
      case "exception":
        Regions.in("outer", OutgoingRanges::survive);
        break;
      case "crossing":
        cross();
        break;
      case "wrap":
        handOff();
        break;
      case "virtual":
        Tasks.runAll(50, Tasks.virtualThreads(), OutgoingRanges::sleepInRegions);
        break;
      default:
        throw new IllegalArgumentException(args[0]);
    }
    GpuProf.mark("none");
  }

  private static void survive() {
    try {
      fail(1);
    } catch (IllegalStateException expected) {
      GpuProf.mark("outer");
    }
  }

  @GpuRegion("fail")
  private static void fail(int depth) {
    if (depth > 0) {
      fail(depth - 1);
    }
    GpuProf.mark("outer/fail/fail");
    throw new IllegalStateException();
  }

  private static void cross() {
    Region first = GpuProf.region("first");
    try (Region second = GpuProf.region("second")) {
      first.close();
      GpuProf.mark("second");
    }
  }

  @GpuRegion("request")
  private static void handOff() throws Exception {
    Runnable task = GpuProf.wrap(() -> Regions.in("inner", () -> GpuProf.mark("request/inner")));
    Tasks.runAll(2, Thread::new, worker -> task.run());
  }

  private static void sleepInRegions(int task) {
    try (Region outer = GpuProf.region("task " + task);
        Region inner = GpuProf.region("inner")) {
      for (int i = 0; i < 3; i++) {
        Tasks.sleep(2);
        GpuProf.mark("task " + task + "/inner");
      }
    }
  }
}
