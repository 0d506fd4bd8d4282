package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import java.io.IOException;

/**
 * Usage: Wedged [start|stop|fill]... Finishes a region, and has another thread start CUDA, launch
 * and take these steps, any of which may never return. It exits with 3 at a line of input.
 */
final class Wedged {
  private static final int PIPE_BYTES = 1 << 16;

  private Wedged() {}

  public static void main(String[] args) throws IOException {
    in("before", () -> {});
    Deaths.inBackground(
        () -> {
          Stream.onDevice(0).launchIn("launch", 1);
          for (String step : args) {
            take(step);
          }
        });
    System.in.read();
    System.exit(3);
  }

  private static void take(String step) {
    if (step.equals("start")) {
      GpuProf.start();
    } else if (step.equals("stop")) {
      GpuProf.stop();
    } else {
      System.err.print("x".repeat(PIPE_BYTES));
      System.out.println("full");
    }
  }
}
