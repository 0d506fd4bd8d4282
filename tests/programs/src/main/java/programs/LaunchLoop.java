package programs;

import dev.gpuprof.GpuRegion;
import java.util.Scanner;

/** The benchmark's loop in Java. It answers as tests/native/launch_loop.c does. */
final class LaunchLoop {
  private LaunchLoop() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    Scanner input = new Scanner(System.in);
    while (input.hasNextInt()) {
      round(stream, input.nextInt());
      System.out.println(Driver.processCpuNanos());
    }
  }

  @GpuRegion("round")
  private static void round(Stream stream, int launches) {
    for (int i = 0; i < launches; i++) {
      stream.launch(1);
    }
    stream.synchronize();
  }
}
