package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import java.util.concurrent.ExecutionException;

/** Usage: Switching inside|racing|endless|capture. Starts and stops in awkward places. */
final class Switching {
  private static final int CYCLES = 200;
  private static final int RACERS = 4;
  private static final long ENDLESS = 120_000 * Stream.MILLISECOND;

  private Switching() {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Stream stream = Stream.onDevice(0);
    warmUp(stream);
    switch (args[0]) {
      case "inside":
        for (int cycle = 1; cycle <= CYCLES; cycle++) {
          startAndStopInsideRegions(stream, cycle);
        }
        break;
      case "racing":
        Tasks.runAll(RACERS, Thread::new, racer -> race(stream.sibling(), racer + 1));
        captureOneKernel(stream, "afterwards", 9);
        exitAmongRacers(stream);
        break;
      case "endless":
        stopBesideEndlessKernel(stream);
        break;
      default:
        switchInsideGraphCapture(stream);
    }
  }

  /** A kernel's first launch, and its first traced one, may wait for all that is running. */
  private static void warmUp(Stream stream) {
    stream.spin(1);
    stream.launch(999);
    stream.synchronize();
  }

  private static void startAndStopInsideRegions(Stream stream, int cycle) {
    in("starting", GpuProf::start);
    in(
        "stopping",
        () -> {
          stream.launch(cycle);
          GpuProf.stop();
          stream.launch(999);
          stream.synchronize();
        });
  }

  private static void race(Stream stream, int width) {
    for (int i = 0; i < CYCLES / 2; i++) {
      captureOneKernel(stream, "racer " + width, width);
    }
  }

  private static void captureOneKernel(Stream stream, String region, int width) {
    GpuProf.start();
    stream.launchIn(region, width);
    GpuProf.stop();
    stream.synchronize();
  }

  private static void exitAmongRacers(Stream stream) {
    for (int racer = 1; racer <= RACERS; racer++) {
      int width = racer;
      Deaths.inBackground(() -> race(stream.sibling(), width));
    }
    Tasks.sleep(10);
    System.exit(5);
  }

  private static void stopBesideEndlessKernel(Stream stream) {
    Stream blocked = stream.sibling();
    GpuProf.start();
    warmUp(stream);
    blocked.spin(ENDLESS);
    blocked.launchIn("behind", 1);
    stream.launchIn("beside", 2);
    stream.synchronize();
    GpuProf.stop();
    captureOneKernel(stream, "afterwards", 3);
    System.out.println("stopped twice");
    Tasks.sleep(ENDLESS / Stream.MILLISECOND);
  }

  private static void switchInsideGraphCapture(Stream stream) {
    GpuProf.start();
    Driver.beginCapture(stream.device, stream.handle);
    stream.launch(1);
    GpuProf.stop();
    stream.launch(2);
    GpuProf.start();
    stream.launch(3);
    long graph = Driver.endCapture(stream.device, stream.handle);
    in("replay", () -> stream.replay(graph));
    stream.synchronize();
  }
}
