package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.io.IOException;

/**
 * Usage: Endings return|exit|halt|wait SPIN_MS. Finishes ten kernels, queues a spin and five more
 * behind it, and ends without waiting for them. With "wait" it stays in its region to be killed.
 */
final class Endings {
  private Endings() {}

  public static void main(String[] args) throws IOException {
    Stream stream = Stream.onDevice(0);
    for (int i = 0; i < 10; i++) {
      stream.launchIn("finished", 1);
    }
    stream.synchronize();

    try (Region region = GpuProf.region("queued")) {
      stream.spin(Long.parseLong(args[1]) * Stream.MILLISECOND);
      for (int i = 0; i < 5; i++) {
        stream.launch(2);
      }
      if (args[0].equals("exit")) {
        System.exit(3);
      } else if (args[0].equals("halt")) {
        Runtime.getRuntime().halt(4);
      } else if (args[0].equals("wait")) {
        System.out.println("ready");
        System.in.read();
      }
    }
  }
}
