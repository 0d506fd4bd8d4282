package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuDevice;
import dev.gpuprof.GpuProf;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * Launches as fast as it can until its input ends: on lasting threads, on short-lived ones, by
 * replaying a graph, and from graphs that it builds and destroys. It answers each line, and the
 * end, with a line of JSON. After the line "device" that has the GPU's used memory too.
 */
final class Soak {
  private static final int BATCH = 500;
  private static final int NODES = 4;
  private static final int FEW = 20;

  private static final LongAdder KERNELS = new LongAdder();
  private static final LongAdder LAUNCHES = new LongAdder();
  private static final LongAdder REPLAYS = new LongAdder();
  private static final LongAdder REGIONS = new LongAdder();
  private static final LongAdder THREADS = new LongAdder();
  private static final LongAdder GRAPHS = new LongAdder();
  private static final LongAccumulator LONGEST_LAUNCH = new LongAccumulator(Math::max, 0);

  private static volatile boolean ending;

  private Soak() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(9);
        });
    Stream first = Stream.onDevice(0);
    long graph = build(first);
    List<Thread> workers = new ArrayList<>();
    workers.add(repeat("lasting 1", first.sibling(), Soak::launchTimed));
    workers.add(repeat("lasting 2", first.sibling(), Soak::launchTimed));
    workers.add(repeat("replays", first, stream -> replay(stream, graph, BATCH / NODES)));
    workers.add(repeat("new graphs", first.sibling(), Soak::useNewGraph));
    workers.add(repeat("new threads", first.sibling(), Soak::useNewThread));

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      answer(line.equals("device"));
    }
    ending = true;
    for (Thread worker : workers) {
      worker.join();
    }
    answer(false);
  }

  private static Thread repeat(String name, Stream stream, Consumer<Stream> batch) {
    Runnable work =
        () -> {
          while (!ending) {
            in(name, () -> batch.accept(stream));
            REGIONS.increment();
            stream.synchronize();
          }
        };
    Thread thread = new Thread(work, name);
    thread.start();
    return thread;
  }

  private static void launchTimed(Stream stream) {
    long longest = 0;
    long before = System.nanoTime();
    for (int i = 0; i < BATCH; i++) {
      stream.launch(1);
      long after = System.nanoTime();
      longest = Math.max(longest, after - before);
      before = after;
    }
    LONGEST_LAUNCH.accumulate(longest);
    LAUNCHES.add(BATCH);
    KERNELS.add(BATCH);
  }

  private static long build(Stream stream) {
    LAUNCHES.add(NODES);
    GRAPHS.increment();
    return stream.graphOf(NODES, 2);
  }

  private static void replay(Stream stream, long graph, int times) {
    for (int i = 0; i < times; i++) {
      stream.replay(graph);
    }
    REPLAYS.add(times);
    KERNELS.add((long) times * NODES);
  }

  private static void useNewGraph(Stream stream) {
    long graph = build(stream);
    replay(stream, graph, FEW);
    stream.destroy(graph);
    Tasks.sleep(5);
  }

  private static void useNewThread(Stream stream) {
    Thread thread =
        new Thread(
            () -> {
              for (int i = 0; i < FEW; i++) {
                stream.launchIn("short-lived", 3);
              }
            });
    thread.start();
    while (thread.isAlive()) {
      Tasks.sleep(2);
    }
    THREADS.increment();
    REGIONS.add(FEW);
    LAUNCHES.add(FEW);
    KERNELS.add(FEW);
  }

  private static void answer(boolean withDevice) {
    long longest = LONGEST_LAUNCH.getThenReset();
    String deviceBytes = "null";
    if (withDevice) {
      GpuDevice device = GpuProf.devices().get(0);
      deviceBytes = device.usedBytes().isPresent() ? "" + device.usedBytes().getAsLong() : "null";
      // Asking the driver may hold launches up, which is not the recorder's doing.
      Tasks.sleep(20);
      LONGEST_LAUNCH.reset();
    }
    System.out.printf(
        "{\"kernels\": %s, \"launches\": %s, \"replays\": %s, \"regions\": %s, \"threads\": %s,"
            + " \"graphs\": %s, \"longest_ns\": %s, \"device_bytes\": %s}%n",
        KERNELS, LAUNCHES, REPLAYS, REGIONS, THREADS, GRAPHS, longest, deviceBytes);
  }
}
