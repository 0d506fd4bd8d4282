package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

/**
 * Usage: WallClock SECONDS... Steps the wall clock by each, inside a region and between two
 * kernels, and prints what that clock has moved by. It needs libwall_clock.so in LD_PRELOAD. At the
 * end it asks for a dump.
 */
final class WallClock {
  private static int launched;

  private WallClock() {}

  private static native void step(long seconds);

  public static void main(String[] args) {
    System.loadLibrary("wall_clock");
    Stream stream = Stream.onDevice(0);
    for (String seconds : args) {
      long before = System.currentTimeMillis();
      stepBetweenKernels(stream, Long.parseLong(seconds));
      System.out.println((System.currentTimeMillis() - before) / 1000);
    }
    GpuProf.dump();
  }

  @GpuRegion(value = "step", step = true)
  private static void stepBetweenKernels(Stream stream, long seconds) {
    stream.launchIn("odd", ++launched);
    step(seconds);
    System.gc();
    stream.launchIn("even", ++launched);
    stream.spin(100 * Stream.MILLISECOND);
    stream.synchronize();
  }
}
