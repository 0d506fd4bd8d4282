package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Usage: {@code Restarts launches|graphs|racing CYCLES}. Starts and stops while four threads keep
 * the GPU busy. In each capture, each of them launches one batch in the region of that cycle. Any
 * CUDA error ends the program with code 9.
 *
 * <p>With {@code racing}, the next start does not wait for the last stop's detach.
 */
final class Restarts {
  private static final int THREADS = 4;
  private static final int BATCH = 4;
  private static final long PAUSE_NANOS = 100_000;
  private static final Semaphore BATCHES_DONE = new Semaphore(0);

  private static volatile int cycle;

  private Restarts() {}

  public static void main(String[] args) throws IOException {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(9);
        });
    Stream first = Stream.onDevice(0);
    for (int i = 0; i < THREADS; i++) {
      Stream stream = first.sibling();
      Runnable batch = args[0].equals("graphs") ? replayOf(stream) : () -> launchBatch(stream);
      Thread thread = new Thread(() -> work(stream, batch), "worker-" + i);
      thread.setDaemon(true);
      thread.start();
    }

    int cycles = Integer.parseInt(args[1]);
    int detached = 0;
    long startNanos = 0;
    long stopNanos = 0;
    for (int next = 1; next <= cycles; next++) {
      startNanos += timeOf(GpuProf::start);
      cycle = next;
      BATCHES_DONE.acquireUninterruptibly(THREADS);
      stopNanos += timeOf(GpuProf::stop);
      if (args[0].equals("racing") && next > 1) {
        Tasks.sleep(next % 30);
      } else {
        Cupti.settle(() -> Tasks.sleep(1));
      }
      detached += Cupti.state().isOn() ? 0 : 1;
      if (next == cycles / 4 || next == cycles) {
        printUse(next == cycles ? "late" : "early");
      }
    }
    System.out.println("result\tdetached\t" + detached);
    System.out.println("result\tstate\t" + Cupti.state().detail());
    System.out.println("result\tstart us\t" + startNanos / cycles / 1000);
    System.out.println("result\tstop us\t" + stopNanos / cycles / 1000);
  }

  private static void work(Stream stream, Runnable batch) {
    for (int done = 0; ; LockSupport.parkNanos(PAUSE_NANOS)) {
      int now = cycle;
      in(now == done ? "load" : "cycle " + now, batch);
      if (now != done) {
        done = now;
        BATCHES_DONE.release();
      }
      stream.synchronize();
    }
  }

  private static void launchBatch(Stream stream) {
    for (int i = 1; i <= BATCH; i++) {
      stream.launch(i);
    }
  }

  private static Runnable replayOf(Stream stream) {
    Driver.beginCapture(stream.device, stream.handle);
    launchBatch(stream);
    long graph = Driver.endCapture(stream.device, stream.handle);
    return () -> Driver.launchGraph(stream.device, stream.handle, graph);
  }

  private static long timeOf(Runnable action) {
    long start = System.nanoTime();
    action.run();
    return System.nanoTime() - start;
  }

  static void printUse(String label) throws IOException {
    long deviceBytes = GpuProf.devices().get(0).usedBytes().orElse(0);
    System.out.println(label + "\tdevice kB\t" + deviceBytes / 1024);
    System.out.println(label + "\tdescriptors\t" + Path.of("/proc/self/fd").toFile().list().length);
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      String[] words = line.split(":?\\s+");
      if (words[0].equals("RssAnon") || words[0].equals("VmRSS") || words[0].equals("Threads")) {
        System.out.println(label + "\t" + words[0] + "\t" + words[1]);
      }
    }
  }
}
