package programs;

import static programs.Stream.MILLISECOND;

import dev.gpuprof.GpuRegion;
import programs.Stream.LaunchCall;

/** Kernels of known length and shape, each way to launch one, and each way to wait for one. */
final class Kernels {
  private Kernels() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    Regions.in("warm-up", () -> stream.spin(MILLISECOND));
    stream.synchronize();
    for (int i = 0; i < 20; i++) {
      twoMilliseconds(stream);
    }

    long out = Driver.allocateDevice(stream.device, 1024);
    Regions.in("tile", () -> Driver.launchTile(stream.device, stream.handle, out, 2048));
    for (LaunchCall call : LaunchCall.values()) {
      Regions.in(call.name(), () -> stream.launch(call, call.ordinal() + 1, 1, 1));
    }
    refused(stream);
    stream.launch(99);
    stream.synchronize();

    overlap(stream, stream.sibling());
    ordered(stream, stream.sibling());
  }

  @GpuRegion(value = "two ms", step = true)
  private static void twoMilliseconds(Stream stream) {
    stream.spin(2 * MILLISECOND);
    stream.synchronize();
  }

  @GpuRegion("refused")
  private static void refused(Stream stream) {
    try {
      stream.launch(LaunchCall.PLAIN, 1, 1, 4096);
    } catch (IllegalStateException e) {
      System.out.println(e.getMessage());
    }
  }

  @GpuRegion("overlap")
  private static void overlap(Stream first, Stream second) {
    first.spin(200 * MILLISECOND);
    second.spin(200 * MILLISECOND);
    Driver.synchronizeDevice(first.device);
  }

  @GpuRegion("ordered")
  private static void ordered(Stream first, Stream second) {
    first.spin(100 * MILLISECOND);
    Driver.waitEvent(second.device, second.handle, Driver.recordEvent(first.device, first.handle));
    second.launch(1);
    Driver.synchronizeEvent(second.device, Driver.recordEvent(second.device, second.handle));
  }
}
