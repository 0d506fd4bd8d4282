package programs;

import static programs.Regions.in;

import java.io.IOException;

/**
 * Usage: ManyGraphs GRAPHS REPLAYS. Builds so many graphs of two kernels in turn, replays each so
 * often, and destroys it. Every fourth replay is in the region "rare", and the others in "usual".
 */
final class ManyGraphs {
  private static final int REPLAYS_A_WAIT = 1000;

  private ManyGraphs() {}

  public static void main(String[] args) throws IOException {
    int replays = Integer.parseInt(args[1]);
    int total = Integer.parseInt(args[0]) * replays;
    Stream stream = Stream.onDevice(0);
    for (int done = 0; done < total; ) {
      long graph = stream.graphOf(2, 1);
      for (int replay = 0; replay < replays; replay++) {
        in(++done % 4 == 0 ? "rare" : "usual", () -> stream.replay(graph));
        if (done % REPLAYS_A_WAIT == 0) {
          stream.synchronize();
        }
        if (done == total / 4 || done == total) {
          Restarts.printUse(done == total ? "late" : "early");
        }
      }
      stream.destroy(graph);
    }
  }
}
