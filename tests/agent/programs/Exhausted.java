import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.io.IOException;
import java.io.InputStream;

/** Usage: Exhausted stack|heap|hooks. Loads classes, or runs regions, with almost nothing left. */
public class Exhausted {
  private static final int COPIES = 300;
  private static final Class<?>[] LOADED = new Class<?>[COPIES];
  private static final Loader[] LOADERS = new Loader[COPIES];
  private static byte[] file;
  private static int count;
  private static Object[] ballast;

  /** Its constructor takes the rewriter through all its parts. */
  public static class Late implements Runnable {
    @GpuRegion(value = "constructor", args = true)
    public Late() {}

    @Override
    @GpuRegion("late")
    public void run() {}
  }

  /** Not loaded before the rewriter has met the shortage. */
  static class Afterwards {
    @GpuRegion("afterwards")
    Afterwards() {}
  }

  static class Hot {
    @GpuRegion(value = "hot", args = true)
    static int call(int number, char letter, String text) {
      return number + 1;
    }
  }

  static class Loader extends ClassLoader {
    Class<?> define(byte[] bytes) {
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  public static void main(String[] args) throws Exception {
    if (args[0].equals("hooks")) {
      Api.withFullHeap();
      return;
    }
    // The JDK's own code for loading classes must not run for the first time in the shortage.
    new Loader().define(read("Exhausted$Loader.class"));
    file = read("Exhausted$Late.class");
    for (int i = 0; i < COPIES; i++) {
      LOADERS[i] = new Loader();
    }
    if (args[0].equals("stack")) {
      Thread small = new Thread(null, () -> descend(0), "small", 300_000);
      small.start();
      small.join();
    } else {
      loadWhileTheHeapClears();
    }
    for (Class<?> type : LOADED) {
      ((Runnable) type.getConstructor().newInstance()).run();
    }
    new Afterwards();
    System.out.println(count);
  }

  private static byte[] read(String name) throws IOException {
    try (InputStream in = Exhausted.class.getResourceAsStream(name)) {
      return in.readAllBytes();
    }
  }

  private static void loadOne() {
    try {
      if (count < COPIES) {
        LOADED[count] = LOADERS[count].define(file);
        count++;
      }
    } catch (VirtualMachineError e) {
      // The JVM itself had no room, perhaps only once it had defined the class.
      LOADERS[count] = null;
    }
  }

  private static void tryToLoadOne() {
    try {
      if (count < COPIES && LOADERS[count] == null) {
        LOADERS[count] = new Loader();
      }
      loadOne();
    } catch (VirtualMachineError e) {
      // Next time there is more room.
    }
  }

  private static void descend(int depth) {
    try {
      descend(depth + 1);
    } catch (StackOverflowError e) {
      // This is the bottom.
    }
    if (depth % 3 == 0) {
      tryToLoadOne();
    }
  }

  private static void loadWhileTheHeapClears() {
    fillHeap();
    while (count < COPIES) {
      tryToLoadOne();
      for (int i = 0; i < 6; i++) {
        ballast = (Object[]) ballast[0];
      }
    }
    ballast = null;
  }

  private static void fillHeap() {
    for (int size = 256; size > 0; size /= 16) {
      try {
        while (true) {
          Object[] link = new Object[size];
          link[0] = ballast;
          ballast = link;
        }
      } catch (OutOfMemoryError e) {
        // Smaller ones may still fit.
      }
    }
  }

  /** Without the agent, none of this allocates once it has run. */
  static class Api {
    static void withFullHeap() {
      Runnable task = () -> count++;
      use("known", task);
      String fresh = "new " + count;
      try (Region outer = GpuProf.region("outer")) {
        fillHeap();
        for (int i = 0; i < 5; i++) {
          use("known", task);
          use(fresh, task);
        }
        ballast = null;
      }
      System.out.println(count);
    }

    private static void use(String name, Runnable task) {
      try (Region region = GpuProf.region(name)) {
        count = Hot.call(count, (char) ('\u4e00' + count), name);
        GpuProf.mark(name);
        GpuProf.counter(name, count);
        GpuProf.wrap(task).run();
      }
    }
  }
}
