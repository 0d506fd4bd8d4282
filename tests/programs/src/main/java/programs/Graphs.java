package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

/** Replays one graph that was built before recording began, and one captured while recording. */
final class Graphs {
  private static final int BYTES = 1 << 20;

  private Graphs() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    long onDevice = Driver.allocateDevice(stream.device, BYTES);
    long pinned = Driver.allocatePinned(stream.device, BYTES);
    long early = capture(stream, () -> launch(stream, 11, 12, 13));
    replay(stream, early, 1);

    GpuProf.start();
    long late =
        capture(
            stream,
            () -> {
              Driver.upload(stream.device, stream.handle, onDevice, pinned, BYTES);
              launch(stream, 21, 22);
            });
    Regions.in("replay early", () -> replay(stream, early, 5));
    Regions.in("replay late", () -> replay(stream, late, 7));
    Regions.in("replay late again", () -> replay(stream, late, 2));
    stream.launchIn("afterwards", 31);
    stream.synchronize();
  }

  @GpuRegion("capture")
  private static long capture(Stream stream, Runnable work) {
    Driver.beginCapture(stream.device, stream.handle);
    work.run();
    return Driver.endCapture(stream.device, stream.handle);
  }

  private static void launch(Stream stream, int... widths) {
    for (int width : widths) {
      stream.launch(width);
    }
  }

  private static void replay(Stream stream, long graph, int times) {
    for (int i = 0; i < times; i++) {
      Driver.launchGraph(stream.device, stream.handle, graph);
    }
    stream.synchronize();
  }
}
