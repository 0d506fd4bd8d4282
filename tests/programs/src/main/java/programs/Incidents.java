package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A service for the flight recorder's tests. It does what each line of its input says, as in "slow
 * lock", and then prints "done" and the line's number. It ends with its input, or at "exit".
 */
final class Incidents {
  private static final long MIB = 1 << 20;
  private static final long SLOW_MILLIS = 600;
  private static final int LOAD_THREADS = 3;
  private static final int QUEUED = 8;

  private static volatile long result;

  private final Stream stream = Stream.onDevice(0);
  private final ExecutorService pool =
      GpuProf.wrap(Executors.newSingleThreadExecutor(task -> daemon("pool", task)));

  private static final class Ledger {}

  public static void main(String[] args) throws IOException {
    Incidents service = new Incidents();
    service.stream.launch(1);
    service.stream.spin(1);
    service.stream.synchronize();
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int number = 0;
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      service.obey(line.split(" ", 2));
      System.out.println("done " + ++number);
    }
  }

  private void obey(String[] words) {
    switch (words[0]) {
      case "settle":
        settle();
        break;
      case "load":
        for (int i = 1; i <= LOAD_THREADS; i++) {
          int width = i;
          daemon("load-" + i, () -> load(width)).start();
        }
        break;
      case "slow":
        in("request", () -> in("inner", () -> stall(words[1])));
        break;
      case "hang":
        daemon("stuck", () -> in("request", () -> sleepAt("hang", Integer.MAX_VALUE))).start();
        break;
      case "wedge":
        daemon("stuck", () -> in("request", Incidents::wedge)).start();
        break;
      case "flood":
        flood(Integer.parseInt(words[1]));
        break;
      case "cycle":
        cycle(Integer.parseInt(words[1]));
        break;
      case "greed":
        in("greedy", this::askTooMuch);
        break;
      case "exit":
        System.exit(0);
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  /** What a service does once: it allocates, and starts a thread that is silent from then on. */
  private void settle() {
    in("weights", () -> Driver.allocateDevice(stream.device, Sites.at("weights", 3 * MIB)));
    in("scratch", () -> Driver.free(stream.device, Driver.allocateDevice(stream.device, 5 * MIB)));
    CompletableFuture<Void> inside = new CompletableFuture<>();
    Runnable doze =
        () -> {
          inside.complete(null);
          Tasks.sleep(Integer.MAX_VALUE);
        };
    daemon("early bird", () -> in("dozing", doze)).start();
    inside.join();
  }

  /** Work is always queued, so that any cut falls between a launch and its kernel. */
  private void load(int width) {
    Stream own = Stream.onDevice(0);
    Runnable batch =
        () -> {
          own.spin(Stream.MILLISECOND);
          for (int i = 0; i < QUEUED; i++) {
            own.launchIn("launch " + width, width);
          }
          own.synchronize();
        };
    in(
        "service",
        () -> {
          Runnable early = GpuProf.wrap(() -> {});
          while (true) {
            in("batch", batch);
            early.run();
            LockSupport.parkNanos(Stream.MILLISECOND);
          }
        });
  }

  private void stall(String cause) {
    switch (cause) {
      case "kernel":
        stream.spin(SLOW_MILLIS * Stream.MILLISECOND);
        stream.synchronize();
        break;
      case "lock":
        enterMonitor();
        break;
      case "task":
        CompletableFuture.runAsync(() -> sleepAt("task", SLOW_MILLIS), pool).join();
        break;
      default:
        long end = System.nanoTime() + SLOW_MILLIS * Stream.MILLISECOND;
        for (Sites.at("code", 0); (result & 0xFFFF) != 0 || System.nanoTime() < end; result++) {}
    }
  }

  private static void wedge() {
    Stream own = Stream.onDevice(0);
    own.spin(3_600_000 * Stream.MILLISECOND);
    own.synchronize();
  }

  private static void enterMonitor() {
    Ledger[] ledger = {new Ledger()};
    CountDownLatch held = new CountDownLatch(1);
    Runnable hold =
        () -> {
          synchronized (ledger[0]) {
            held.countDown();
            sleepAt("holder", SLOW_MILLIS);
          }
        };
    daemon("holder", hold).start();
    while (held.getCount() > 0) {
      Thread.yield();
    }
    synchronized (ledger[0]) {
      result++;
    }
  }

  private static void sleepAt(String label, long millis) {
    Tasks.sleep(Sites.at(label, millis));
  }

  /** Counters that don't compress, at a rate that the buffer can take. */
  private static void flood(int thousands) {
    AtomicLong value = new AtomicLong(System.nanoTime());
    for (int i = 0; i < thousands; i++) {
      for (int j = 0; j < 1000; j++) {
        GpuProf.counter("noise", value.updateAndGet(last -> last * 6364136223846793005L + 1));
      }
      Tasks.sleep(1);
    }
  }

  private static void cycle(int times) {
    for (int i = 0; i < times; i++) {
      GpuProf.stop();
      GpuProf.start();
      GpuProf.mark("cycle");
    }
  }

  private void askTooMuch() {
    try {
      Driver.allocateDevice(stream.device, Sites.at("greedy", MIB * MIB));
    } catch (IllegalStateException e) {
      System.out.println(e.getMessage());
    }
  }

  private static Thread daemon(String name, Runnable body) {
    Thread thread = new Thread(body, name);
    thread.setDaemon(true);
    return thread;
  }
}
