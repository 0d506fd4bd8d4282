package programs;

import java.io.IOException;

/**
 * Usage: Launches COUNT [DELAY_MS|line [LIBRARY...]]. Waits, loads the libraries, starts CUDA and
 * at once launches kernels of the widths 1 to COUNT, the odd and the even ones in a region each.
 */
final class Launches {
  private Launches() {}

  public static void main(String[] args) throws IOException {
    if (args.length > 1 && args[1].equals("line")) {
      System.out.println("ready");
      System.in.read();
    } else {
      Tasks.sleep(args.length > 1 ? Long.parseLong(args[1]) : 0);
    }
    for (int i = 2; i < args.length; i++) {
      System.load(args[i]);
    }
    Stream stream = Stream.onDevice(0);
    for (int width = 1, count = Integer.parseInt(args[0]); width <= count; width++) {
      stream.launchIn(width % 2 == 0 ? "even" : "odd", width);
    }
    stream.synchronize();
    System.out.println("done");
  }
}
