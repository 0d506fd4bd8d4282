package programs;

import dev.gpuprof.GpuProf;

/** Starts and stops 50 times, each time with work still queued, and launches in the gaps too. */
final class Cycles {
  private static final int IN_A_GAP = 999;

  private Cycles() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    for (int cycle = 1; cycle <= 50; cycle++) {
      stream.launchIn("gap", IN_A_GAP);
      stream.synchronize();
      GpuProf.start();
      stream.spin(Stream.MILLISECOND);
      for (int i = 0; i < 4; i++) {
        stream.launchIn("cycle " + cycle, cycle);
      }
      GpuProf.stop();
    }
  }
}
