package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import dev.gpuprof.SourceState;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/** Work for schedules to pick from. Steps and calls are numbered from 1 by their kernels' width. */
final class Scheduled {
  private static final int THREADS = 4;
  private static final int IN_A_GAP = 999;

  private final Stream stream = Stream.onDevice(0);

  private Scheduled() {}

  public static void main(String[] args) throws Exception {
    Scheduled program = new Scheduled();
    int count = args.length > 1 ? Integer.parseInt(args[1]) : 0;
    switch (args[0]) {
      case "steps":
        repeat(count, program::step);
        break;
      case "marks":
        repeat(count, program::markedStep);
        break;
      case "report":
        repeat(count, program::step);
        System.out.println(GpuProf.report());
        break;
      case "calls":
        program.calls(count);
        break;
      case "threads":
        program.inThreads(count);
        break;
      case "by-hand":
        program.byHand();
        break;
      case "twice":
        program.startTwice();
        break;
      case "timed":
        program.untilTheScheduleIsOver();
        break;
      case "bursts":
        program.bursts(count);
        break;
      case "queue":
        program.behindQueuedWork();
        break;
      case "stuck":
        program.stream.spin(3_600_000 * Stream.MILLISECOND);
        repeat(3, number -> GpuProf.region("wanted").close());
        break;
      case "turmoil":
        program.againstStartsAndStops(count);
        break;
      case "graph":
        program.whileAGraphIsCaptured();
        break;
      default:
        throw new IllegalArgumentException(args[0]);
    }
  }

  private static void repeat(int count, IntConsumer work) {
    for (int number = 1; number <= count; number++) {
      work.accept(number);
    }
  }

  /** The GPU is always behind, so each step's work runs during the next. */
  @GpuRegion(value = "step", step = true)
  private void step(int number) {
    stream.spin(2 * Stream.MILLISECOND);
    innerStep(number);
  }

  @GpuRegion(value = "inner", step = true)
  private void innerStep(int number) {
    stream.launch(number);
  }

  private void markedStep(int number) {
    stream.launch(number);
    GpuProf.step();
  }

  private void calls(int count) throws InterruptedException {
    try (Region outer = GpuProf.region("outer")) {
      for (int number = 1; number <= count; number++) {
        stream.launchIn("gap", IN_A_GAP);
        Region region = GpuProf.region("wanted " + number);
        stream.launch(number);
        Thread closer = new Thread(region::close);
        closer.start();
        closer.join();
      }
      stream.launchIn("gap", IN_A_GAP);
    }
  }

  /** In each round, all threads are inside a step at once. */
  private void inThreads(int rounds) throws InterruptedException {
    CyclicBarrier all = new CyclicBarrier(THREADS);
    List<Thread> threads = new ArrayList<>();
    for (int index = 0; index < THREADS; index++) {
      Stream own = stream.sibling();
      IntConsumer round =
          number -> {
            sharedStep(own, number, all);
            await(all);
            own.launch(IN_A_GAP);
            await(all);
          };
      threads.add(new Thread(() -> repeat(rounds, round)));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }

  @GpuRegion(value = "shared", step = true)
  private static void sharedStep(Stream own, int number, CyclicBarrier all) {
    own.launch(number);
    await(all);
    own.launch(number);
  }

  private static void await(CyclicBarrier barrier) {
    try {
      barrier.await();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private void byHand() {
    wantedAndOther(1);
    GpuProf.start();
    wantedAndOther(2);
    GpuProf.stop();
    wantedAndOther(3);
    GpuProf.stop();
    wantedAndOther(4);
    GpuProf.start();
    GpuProf.stop();
    wantedAndOther(5);
  }

  private void wantedAndOther(int number) {
    System.out.println(schedule().detail());
    stream.launchIn("wanted", number);
    stream.launchIn("other", number);
  }

  private void againstStartsAndStops(int rounds) throws InterruptedException {
    AtomicBoolean done = new AtomicBoolean();
    Thread meddler =
        new Thread(
            () -> {
              while (!done.get()) {
                GpuProf.start();
                GpuProf.stop();
                Tasks.sleep(1);
              }
            });
    meddler.start();
    inThreads(rounds);
    done.set(true);
    meddler.join();
    System.out.println(GpuProf.state().isRecording());
  }

  private void startTwice() {
    for (int number = 1; number <= 12; number++) {
      if (number == 3 || number == 4 || number == 8) {
        GpuProf.start();
      }
      step(number);
    }
  }

  private void untilTheScheduleIsOver() throws InterruptedException {
    stream.launch(IN_A_GAP);
    stream.synchronize();
    GpuProf.start();
    try (Region outer = GpuProf.region("outer")) {
      while (schedule().isOn()) {
        stream.launchIn("tick", 1);
        Thread.sleep(5);
      }
    }
    stream.launchIn("after", IN_A_GAP);
  }

  /** 50 launches in the first half of each 100 ms. After a delay it catches up. */
  private void bursts(int count) {
    long start = System.nanoTime();
    for (int millisecond = 0; millisecond < 100 * count; millisecond++) {
      LockSupport.parkNanos(start + millisecond * Stream.MILLISECOND - System.nanoTime());
      if (millisecond % 100 < 50) {
        stream.launchIn("burst", 1);
        stream.synchronize();
      }
    }
  }

  private void behindQueuedWork() {
    long queued = System.nanoTime();
    stream.spin(300 * Stream.MILLISECOND);
    try (Region region = GpuProf.region("wanted")) {
      System.out.println(System.nanoTime() - queued);
      queued = System.nanoTime();
      stream.spin(100 * Stream.MILLISECOND);
    }
    System.out.println(System.nanoTime() - queued);
  }

  private void whileAGraphIsCaptured() {
    Driver.beginCapture(stream.device, stream.handle);
    stream.launchIn("wanted", 1);
    long graph = Driver.endCapture(stream.device, stream.handle);
    try (Region region = GpuProf.region("wanted")) {
      Driver.launchGraph(stream.device, stream.handle, graph);
    }
    stream.synchronize();
  }

  private static SourceState schedule() {
    return GpuProf.state().source("schedule").get();
  }
}
