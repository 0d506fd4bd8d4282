package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import programs.Stream.LaunchCall;

/**
 * Eight threads share as many launches as the argument says. A launch's shape says where it was
 * made: the grid is (phase + 1, thread + 1), and the block counts the thread's launches.
 */
final class ManyThreads {
  private static final int THREADS = 8;
  private static final int PHASES = 7;
  private static final int LAUNCHES_PER_PHASE = 10;
  private static final int BLOCK_SIZES = 101;

  private ManyThreads() {}

  public static void main(String[] args) throws Exception {
    int launches = Integer.parseInt(args[0]) / THREADS;
    Stream first = Stream.onDevice(0);
    Tasks.runAll(THREADS, Thread::new, thread -> work(first.sibling(), thread, launches));
  }

  @GpuRegion
  private static void work(Stream stream, int thread, int launches) {
    // Holds the first kernels back until their regions have ended.
    stream.spin(100 * Stream.MILLISECOND);
    for (int launch = 0; launch < launches; launch += LAUNCHES_PER_PHASE) {
      int phase = launch / LAUNCHES_PER_PHASE % PHASES;
      try (Region region = GpuProf.region("thread " + thread + " phase " + phase)) {
        for (int i = launch; i < launch + LAUNCHES_PER_PHASE; i++) {
          stream.launch(LaunchCall.PLAIN, phase + 1, thread + 1, i % BLOCK_SIZES + 1);
        }
      }
    }
    stream.synchronize();
  }
}
