import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;

public class Overflow {
  private static long completed;
  private static long seen;

  @GpuRegion(args = true)
  static int leaf(int depth) {
    completed++;
    return 1;
  }

  /** Calls the leaf at every depth on the way back, starting where the stack is full. */
  static void descend(int depth) {
    try {
      descend(depth + 1);
    } catch (StackOverflowError e) {
      // This is the bottom.
    }
    try {
      seen += leaf(depth);
    } catch (StackOverflowError e) {
      // The leaf did not start.
    }
  }

  @GpuRegion
  static int endless(int depth) {
    return endless(depth + 1) + 1;
  }

  @GpuRegion
  static void nest(int left) {
    if (left > 1) {
      nest(left - 1);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    if (args[0].equals("nest")) {
      nest(Integer.parseInt(args[1]));
      return;
    }
    Thread small = new Thread(null, Overflow::overflowRepeatedly, "small", 200_000);
    small.start();
    small.join();
    System.out.println("results lost: " + (completed - seen));
  }

  private static void overflowRepeatedly() {
    // Enough rounds for the compilers to change the frames' sizes on the way.
    for (int round = 0; round < 30; round++) {
      descend(0);
      try {
        endless(0);
      } catch (StackOverflowError expected) {
        try (Region region = GpuProf.region("survived")) {
          continue;
        }
      }
    }
  }
}
