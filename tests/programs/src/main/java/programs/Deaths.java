package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: Deaths segfault|heap|throw|exit|watchdog|race|callback. Finishes ten kernels and has them
 * collected, queues a slow one, and ends inside a region while another thread launches.
 */
final class Deaths {
  private static final List<long[]> HOARD = new ArrayList<>();

  private Deaths() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    stream.spin(1);
    for (int i = 0; i < 10; i++) {
      stream.launchIn("finished", 1);
    }
    GpuProf.stop();
    GpuProf.start();
    Stream other = stream.sibling();
    inBackground(
        () -> {
          while (true) {
            other.launchIn("beside", 3);
            Tasks.sleep(1);
          }
        });

    try (Region region = GpuProf.region("last")) {
      stream.spin(500 * Stream.MILLISECOND);
      stream.launch(2);
      die(args[0], stream);
    }
  }

  private static void die(String how, Stream stream) {
    switch (how) {
      case "segfault":
        Driver.writeTo(0);
        break;
      case "heap":
        while (HOARD.add(new long[1 << 17])) {
          Thread.onSpinWait();
        }
        break;
      case "exit":
        Driver.exitProcess(6);
        break;
      case "watchdog":
        inBackground(() -> Runtime.getRuntime().halt(4));
        Tasks.sleep(Long.MAX_VALUE);
        break;
      case "race":
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        inBackground(() -> Runtime.getRuntime().halt(4));
        awaitClosing();
        break;
      case "callback":
        stream.spin(1000 * Stream.MILLISECOND);
        inBackground(() -> attachWhileClosing(stream));
        System.exit(4);
        break;
      default:
        throw new IllegalStateException("uncaught");
    }
  }

  private static void awaitClosing() {
    while (GpuProf.state().isRecording()) {
      Tasks.sleep(1);
    }
  }

  private static void attachWhileClosing(Stream stream) {
    awaitClosing();
    NativeThreads.call(stream, () -> {});
    System.out.println("detached");
  }

  static void inBackground(Runnable work) {
    Thread thread = new Thread(work);
    thread.setDaemon(true);
    thread.start();
  }
}
