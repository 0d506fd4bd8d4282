import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;

/** Ends in the way that the argument names, with a region open. */
public class Endings {
  @GpuRegion("work")
  static void work() {}

  @GpuRegion("open")
  static void end(String how) throws IOException, InterruptedException {
    switch (how) {
      case "exit":
        System.exit(7);
        break;
      case "halt":
        Runtime.getRuntime().halt(8);
        break;
      case "throw":
        throw new IllegalStateException("uncaught");
      case "wait":
        System.out.println("waiting");
        System.in.read();
        break;
      case "busy":
        startBusyThreads();
        System.exit(7);
        break;
      case "ticking":
        new Thread(Endings::tick).start();
        Thread.sleep(100);
        Runtime.getRuntime().halt(8);
        break;
      case "hook":
        Runtime.getRuntime().addShutdownHook(new Thread(Endings::work));
        break;
      case "child":
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classPath = System.getProperty("java.class.path");
        new ProcessBuilder(java, "-cp", classPath, "Endings", "hook").inheritIO().start().waitFor();
        break;
      default:
        System.out.println("ran");
        break;
    }
  }

  private static void startBusyThreads() throws InterruptedException {
    for (int i = 0; i < 3; i++) {
      new Thread(
              () -> {
                while (true) {
                  spin();
                }
              })
          .start();
    }
    Thread.sleep(20);
  }

  private static void tick() {
    while (true) {
      System.err.println("tick");
      LockSupport.parkNanos(200_000);
    }
  }

  @GpuRegion("spin")
  private static void spin() {
    Thread.yield();
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    for (int i = 0; i < 100; i++) {
      work();
    }
    end(args[0]);
  }
}
