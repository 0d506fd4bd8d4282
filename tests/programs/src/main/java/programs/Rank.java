package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import java.io.IOException;

/**
 * Usage: Rank STEPS WIDTH LOAD_MS. Starts CUDA, says "ready" and waits for a line. Each step then
 * sleeps in the region "load", and launches ten kernels of that width and one that spins for 1 ms.
 */
final class Rank {
  private static final int LAUNCHES = 10;

  private Rank() {}

  public static void main(String[] args) throws IOException {
    int width = Integer.parseInt(args[1]);
    long loadMillis = Long.parseLong(args[2]);
    Stream stream = Stream.onDevice(0);
    System.out.println("ready");
    System.in.read();
    for (int step = Integer.parseInt(args[0]); step > 0; step--) {
      in("load", () -> Tasks.sleep(loadMillis));
      in("compute " + width, () -> compute(stream, width));
      GpuProf.step();
    }
    System.out.println("done");
    System.in.read();
  }

  private static void compute(Stream stream, int width) {
    for (int i = 0; i < LAUNCHES; i++) {
      stream.launch(width);
    }
    stream.spin(Stream.MILLISECOND);
    stream.synchronize();
  }
}
