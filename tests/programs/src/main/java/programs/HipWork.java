package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;

/** Work on an AMD GPU whose answers are known. The arguments name the scenarios to run. */
final class HipWork {
  private static final int MIB = 1 << 20;
  private static final int IN_A_GAP = 999;

  private HipWork() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    HipStream stream = HipStream.onDevice(0);
    for (String scenario : args) {
      HipWork.class.getDeclaredMethod(scenario, HipStream.class).invoke(null, stream);
    }
  }

  /** Kernels of known length and shape, and waits for them. */
  static void kernels(HipStream stream) {
    HipStream second = stream.sibling();
    in("warm-up", () -> stream.spin(1));
    in("warm-up", () -> second.spin(1));
    stream.synchronize();
    for (int i = 0; i < 20; i++) {
      twoMilliseconds(stream);
    }

    long tile = Hip.function(stream.module, "_ZN4demo4tileIfLi256EEEvPT_i");
    in("tile", () -> Hip.launch(stream.handle, tile, new int[] {5, 3, 2, 32, 4, 2}, 2048, 0));
    in("refused", () -> printFailure(() -> stream.launch(1, 4096)));
    stream.launch(99, 1);
    stream.synchronize();
    overlap(stream, second);
  }

  @GpuRegion(value = "two ms", step = true)
  private static void twoMilliseconds(HipStream stream) {
    stream.spin(2);
    stream.synchronize();
  }

  @GpuRegion("overlap")
  private static void overlap(HipStream first, HipStream second) {
    first.spin(200);
    second.spin(200);
    Hip.synchronizeDevice();
  }

  /** Four threads launch 500 kernels each, on a stream each. */
  static void threads(HipStream first) throws InterruptedException, ExecutionException {
    Tasks.runAll(
        4,
        Thread::new,
        number -> {
          HipStream stream = first.sibling();
          for (int i = 0; i < 500; i++) {
            stream.launchIn("thread " + number, number + 1);
          }
          stream.synchronize();
        });
  }

  /** Large copies only: HIP does small ones with the processor or with a kernel. */
  static void copies(HipStream stream) {
    long device = Hip.allocateDevice(64 * MIB);
    long pinned = Hip.allocatePinned(32 * MIB);
    long pageable = Hip.allocatePageable(32 * MIB);
    in("pageable up", () -> Hip.copy(device, pageable, 20 * MIB));
    for (int i = 0; i < 3; i++) {
      in("pinned up", () -> Hip.copyAsync(stream.handle, device, pinned, 8 * MIB));
    }
    in("pinned down", () -> Hip.copyAsync(stream.handle, pinned, device, 17 * MIB));
    in("on device", () -> Hip.copyAsync(stream.handle, device + 32 * MIB, device, 4 * MIB));
    in("memset", () -> Hip.fill(stream.handle, device, 2 * MIB));
    stream.synchronize();
  }

  static void graph(HipStream stream) {
    Hip.beginCapture(stream.handle);
    for (int width = 11; width <= 13; width++) {
      stream.launchIn("capture", width);
    }
    long graph = Hip.endCapture(stream.handle);
    for (int i = 0; i < 5; i++) {
      in("replay", () -> Hip.replay(stream.handle, graph));
    }
    stream.launchIn("afterwards", 31);
    stream.synchronize();
  }

  /** Sizes are whole pages of the GPU, which HIP does not round up. */
  static void memory(HipStream stream) {
    in("weights", () -> Hip.allocateDevice(Sites.at("weights", 64 * MIB)));
    in("scratch", () -> Hip.freeDevice(Hip.allocateDevice(128 * MIB)));
    in("pinned", () -> Hip.allocatePinned(Sites.at("pinned", 6 * MIB)));
    in("pinned", () -> Hip.freePinned(Hip.allocatePinned(10 * MIB)));
    for (int i = 0; i < 20; i++) {
      leakyStep();
    }
    in("greedy", () -> printFailure(() -> Hip.allocateDevice(Sites.at("greedy", 1L << 42))));
  }

  @GpuRegion(value = "step", step = true)
  private static void leakyStep() {
    Hip.allocateDevice(Sites.at("leak", 2 * MIB));
  }

  /** Starts and stops 20 times, each time with work still queued, and launches in the gaps too. */
  static void cycles(HipStream first) {
    for (int cycle = 1; cycle <= 20; cycle++) {
      HipStream stream = first.sibling();
      stream.launchIn("gap", IN_A_GAP);
      stream.synchronize();
      GpuProf.start();
      stream.spin(1);
      for (int i = 0; i < 4; i++) {
        stream.launchIn("cycle " + cycle, cycle);
      }
      GpuProf.stop();
    }
  }

  /** Exits while four threads are still launching. */
  static void busyExit(HipStream first) throws InterruptedException {
    CountDownLatch launched = new CountDownLatch(2000);
    for (int thread = 1; thread <= 4; thread++) {
      int width = thread;
      HipStream stream = first.sibling();
      new Thread(() -> launchForever(stream, width, launched)).start();
    }
    launched.await();
    System.exit(5);
  }

  private static void launchForever(HipStream stream, int width, CountDownLatch launched) {
    while (true) {
      for (int i = 0; i < 10; i++) {
        stream.launchIn("thread " + width, width);
        launched.countDown();
      }
      Tasks.sleep(1);
    }
  }

  private static void printFailure(Runnable call) {
    try {
      call.run();
    } catch (IllegalStateException e) {
      System.out.println(e.getMessage());
    }
  }
}
