package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Scanner;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import programs.NativeThreads.Life;

/**
 * Usage: ThreadLives CASE. Threads that come, go and change, each with kernels of its own width.
 */
final class ThreadLives {
  private static final Stream STREAM = Stream.onDevice(0);
  private static final Scanner INPUT = new Scanner(System.in);

  private ThreadLives() {}

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "waves":
        waves(args[1], Integer.parseInt(args[2]));
        break;
      case "renamed":
        renamed();
        break;
      case "reused":
        reused();
        break;
      case "older":
        older();
        break;
      default:
        throw new IllegalArgumentException(args[0]);
    }
    STREAM.synchronize();
  }

  /** For each line of input, so many threads launch one kernel each and end. */
  private static void waves(String kind, int threads) throws Exception {
    ThreadFactory factory = kind.equals("virtual") ? Tasks.virtualThreads() : Thread::new;
    for (int wave = 1; INPUT.hasNextLine(); wave++) {
      INPUT.nextLine();
      try (Region region = GpuProf.region("starter")) {
        if (kind.equals("platform") || kind.equals("virtual")) {
          Tasks.runAll(threads, factory, i -> STREAM.launchIn("worker-" + i, i + 1));
        } else {
          for (int i = 0; i < threads; i++) {
            NativeThreads.launch(Life.valueOf(kind), "worker-" + i, STREAM, i + 1);
          }
        }
      }
      STREAM.synchronize();
      System.out.println("wave " + wave);
    }
  }

  private static void renamed() throws InterruptedException {
    onThread("at first", () -> launchAs("before its first region", "region", 1));
    onThread("at first", () -> launchAs("with no region at all", null, 2));
    onThread(
        "at its first region",
        () -> {
          STREAM.launchIn("region", 3);
          launchAs("later", "region", 3);
        });
    STREAM.launchIn("region", 4);
    GpuProf.stop();
    Thread.currentThread().setName("between captures");
    GpuProf.start();
    STREAM.launchIn("region", 4);
  }

  private static void launchAs(String name, String region, int width) {
    Thread.currentThread().setName(name);
    if (region == null) {
      STREAM.launch(width);
    } else {
      STREAM.launchIn(region, width);
    }
  }

  /** Four threads in turn get one id. The first leaves a region for another thread to close. */
  private static void reused() throws Exception {
    AtomicInteger id = new AtomicInteger();
    AtomicReference<Region> left = new AtomicReference<>();
    onThread(
        "first",
        () -> {
          id.set(systemId());
          left.set(GpuProf.region("left open"));
          STREAM.launch(1);
        });
    onThreadWithId(
        id.get(),
        "second",
        () -> {
          try (Region region = GpuProf.region("its own")) {
            onThread("closer", () -> left.get().close());
            STREAM.launch(2);
          }
        });
    onThreadWithId(
        id.get(),
        "third",
        () -> {
          STREAM.launch(3);
          GpuProf.stop();
        });
    GpuProf.start();
    onThreadWithId(id.get(), "fourth", () -> STREAM.launch(4));
  }

  /** Two threads from before an attach launch after it, and a native one inherits an id. */
  private static void older() throws Exception {
    AtomicInteger id = new AtomicInteger();
    onThread(
        "a thread that is older than the agent",
        () -> {
          id.set(systemId());
          System.out.println("waiting");
          INPUT.nextLine();
          STREAM.launch(1);
        });
    STREAM.launchIn("region", 2);
    giveToNextThread(id.get());
    NativeThreads.launch(Life.UNATTACHED, "native", STREAM, 3);
    STREAM.synchronize();
    System.out.println("launched");
    INPUT.nextLine();
  }

  private static void onThread(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.start();
    try {
      thread.join();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** One of the JVM's own threads may take the id first. */
  private static void onThreadWithId(int id, String name, Runnable work) throws IOException {
    AtomicBoolean done = new AtomicBoolean();
    while (!done.get()) {
      giveToNextThread(id);
      onThread(
          name,
          () -> {
            if (systemId() == id) {
              work.run();
              done.set(true);
            }
          });
    }
  }

  private static void giveToNextThread(int id) throws IOException {
    if (ProcessHandle.current().pid() != 1) {
      throw new IllegalStateException("this case needs a pid namespace of its own");
    }
    while (Files.exists(Path.of("/proc/self/task/" + id))) {
      Tasks.sleep(1);
    }
    Files.writeString(Path.of("/proc/sys/kernel/ns_last_pid"), String.valueOf(id - 1));
  }

  private static int systemId() {
    try {
      Path link = Files.readSymbolicLink(Path.of("/proc/thread-self"));
      return Integer.parseInt(link.getFileName().toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
