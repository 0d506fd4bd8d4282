import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.nio.charset.StandardCharsets;
import java.util.Base64;

/** Runs the static method that the first argument names. */
public class Api {
  private static String[] args;

  public static void main(String[] words) throws ReflectiveOperationException {
    args = words;
    Api.class.getDeclaredMethod(words[0]).invoke(null);
    System.out.println("done");
  }

  static void events() throws InterruptedException {
    long before = System.nanoTime();
    try (Region region = GpuProf.region("outer")) {
      GpuProf.mark("ready");
      GpuProf.counter("queue", 5);
      GpuProf.counter("queue", -2);
      GpuProf.counter("queue", 3);
      Thread.sleep(2);
    }
    GpuProf.span("around", before, System.nanoTime());
    GpuProf.span("exact", before, before + 1_500);
  }

  static void nulls() {
    GpuProf.region(null).close();
    GpuProf.mark(null);
    GpuProf.counter(null, 1);
    long now = System.nanoTime();
    GpuProf.span(null, now, now - 1);
    GpuProf.span("absurd", Long.MAX_VALUE, Long.MIN_VALUE);
  }

  static void steps() {
    for (int i = 0; i < 3; i++) {
      work();
      GpuProf.step();
    }
  }

  static void annotatedSteps() {
    for (int i = 0; i < 4; i++) {
      iterate();
    }
  }

  static void manual() {
    GpuProf.stop();
    work();
    GpuProf.mark("unseen");
    startInside();
    GpuProf.start();
    work();
    stopInside();
    GpuProf.stop();
    work();
    GpuProf.start();
    work();
  }

  static void racingSwitches() throws InterruptedException {
    Thread[] threads = new Thread[4];
    for (int t = 0; t < threads.length; t++) {
      threads[t] =
          new Thread(
              () -> {
                for (int i = 0; i < 50; i++) {
                  startInside();
                  work();
                  stopInside();
                }
              });
      threads[t].start();
    }
    for (Thread thread : threads) {
      thread.join();
    }
    GpuProf.start();
    GpuProf.region("afterwards").close();
  }

  static void disorder() throws InterruptedException {
    Region first = GpuProf.region("first");
    Region second = GpuProf.region("second");
    Thread.sleep(1);
    first.close();
    Thread.sleep(1);
    second.close();

    try (Region region = GpuProf.region("still open")) {
      first.close();
      second.close();
      work();
    }

    Region travelling = GpuProf.region("travelling");
    Thread closer = new Thread(travelling::close);
    closer.start();
    closer.join();
    GpuProf.region("later").close();
  }

  /** Names come in Base64, because a command line cannot hold every character. */
  static void names() {
    for (int i = 1; i < args.length; i++) {
      String name = new String(Base64.getDecoder().decode(args[i]), StandardCharsets.UTF_8);
      GpuProf.region(name).close();
      GpuProf.mark(name);
      GpuProf.counter(name, i);
    }
    oddlyNamed();
  }

  static void loneSurrogate() {
    GpuProf.region("a" + (char) 0xD800 + "b").close();
  }

  static void manyNames() {
    work();
    for (int i = 0; i < 70_000; i++) {
      GpuProf.region("request " + i).close();
    }
    work();
    iterate();
  }

  static void longNames() {
    GpuProf.region("x".repeat(1 << 20)).close();
    GpuProf.region("猫".repeat(400)).close();
    GpuProf.region("y".repeat(1_024)).close();
  }

  @GpuRegion("work")
  static void work() {}

  @GpuRegion(step = true)
  static void iterate() {
    work();
  }

  @GpuRegion("前向 \"😀\"\0\n")
  static void oddlyNamed() {}

  @GpuRegion
  static void startInside() {
    GpuProf.start();
  }

  @GpuRegion
  static void stopInside() {
    GpuProf.stop();
  }
}
