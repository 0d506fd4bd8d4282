package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: Doomed LEDGER ROUNDS. In each round, new threads go through numbered regions, each with a
 * kernel of that width, and note in the ledger when each began, once it has finished. Recording is
 * restarted between some rounds, and dumped during others.
 */
final class Doomed {
  private static final int THREADS = 3;
  private static final int REGIONS_EACH = 40;
  private static final int ROUNDS_A_RESTART = 3;
  private static final int ROUNDS_A_DUMP = 8;
  private static final long PAUSE_NANOS = 200_000;

  private Doomed() {}

  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    int rounds = Integer.parseInt(args[1]);
    Ledger ledger = new Ledger(args[0], 1 + rounds * THREADS * REGIONS_EACH);
    Stream first = Stream.onDevice(0);
    Stream[] streams = {first, first.sibling(), first.sibling()};
    for (int round = 1; round <= rounds; round++) {
      int before = (round - 1) * THREADS * REGIONS_EACH;
      if (round % ROUNDS_A_DUMP == 0) {
        new Thread(GpuProf::dump).start();
      }
      Tasks.runAll(
          THREADS,
          Thread::new,
          thread -> takeShare(streams[thread], before + thread * REGIONS_EACH, ledger));
      if (round % ROUNDS_A_RESTART == 0) {
        GpuProf.stop();
        GpuProf.start();
      }
    }
  }

  private static void takeShare(Stream stream, int before, Ledger ledger) {
    for (int number = before + 1; number <= before + REGIONS_EACH; number++) {
      long began = System.nanoTime();
      work(number, stream);
      ledger.note(number, began);
    }
  }

  @GpuRegion(value = "work", args = true)
  private static void work(int number, Stream stream) {
    stream.launch(number);
    LockSupport.parkNanos(PAUSE_NANOS);
  }
}
