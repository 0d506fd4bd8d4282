import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** Serves until its input ends. A round calls each kind of region once. */
public class Service {
  public interface Stage {
    @GpuRegion
    void run();
  }

  public abstract static class Middle implements Stage {}

  public static class Early extends Middle {
    @Override
    public void run() {}
  }

  public static class Late extends Middle {
    @Override
    public void run() {}
  }

  public interface HiddenStage extends Runnable {
    @GpuRegion
    @Override
    void run();
  }

  public static class HiddenWork implements HiddenStage {
    @Override
    public void run() {}
  }

  /** Has no class files to show, like a loader of generated code. */
  static class Hiding extends ClassLoader {
    Hiding() {
      super(null);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try (InputStream in = Service.class.getResourceAsStream("/" + name + ".class")) {
        if (in == null || name.endsWith("Missing")) {
          throw new ClassNotFoundException(name);
        }
        byte[] bytes = in.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }

  static class Broken {
    static final int VALUE = Integer.parseInt("not a number");

    @GpuRegion
    static void use() {}
  }

  static class Missing extends Exception {}

  /** Verifying it takes a class that its loader lacks, as with an optional dependency. */
  static class Unlinkable {
    @GpuRegion
    static void use() throws Exception {
      throw new Missing();
    }
  }

  static class Plain {
    static void first() {}

    static void second() {}
  }

  static final List<Runnable> STAGES = new CopyOnWriteArrayList<>();
  static final ReentrantLock LOCK = new ReentrantLock();
  static Class<?> unlinkable;

  @GpuRegion("round")
  static void round() throws InterruptedException {
    STAGES.forEach(Runnable::run);
    try (Region region = GpuProf.region("api")) {
      Plain.first();
      Plain.second();
    }
    Thread.sleep(2);
  }

  @GpuRegion("stuck")
  static void waitForTheLock() throws InterruptedException {
    LOCK.tryLock(50, TimeUnit.MILLISECONDS);
  }

  interface Work {
    void run() throws InterruptedException;
  }

  static Runnable forever(Work work) {
    return () -> {
      try {
        while (true) {
          work.run();
        }
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    };
  }

  static void daemon(String name, Work work) {
    Thread thread = new Thread(forever(work), name);
    thread.setDaemon(true);
    thread.start();
  }

  static void obey(String command) throws Exception {
    switch (command) {
      case "load":
        Stage late = (Stage) Class.forName("Service$Late").getConstructor().newInstance();
        STAGES.add(late::run);
        break;
      case "break":
        unlinkable = new Hiding().loadClass("Service$Unlinkable");
        try {
          Broken.use();
        } catch (ExceptionInInitializerError expected) {
          // The class stays loaded.
        }
        break;
      case "lock":
        CountDownLatch held = new CountDownLatch(1);
        daemon(
            "the holder of the lock",
            () -> {
              LOCK.lock();
              held.countDown();
              Thread.sleep(Long.MAX_VALUE);
            });
        held.await();
        daemon("waiter", Service::waitForTheLock);
        break;
      case "virtual":
        Thread.class
            .getMethod("startVirtualThread", Runnable.class)
            .invoke(null, forever(Service::round));
        break;
      case "environment":
        new ProcessBuilder("env").inheritIO().start().waitFor();
        break;
      default:
        throw new IllegalArgumentException(command);
    }
    System.out.println("done: " + command);
  }

  public static void main(String[] args) throws Exception {
    STAGES.add(new Early()::run);
    Class<?> hidden = new Hiding().loadClass("Service$HiddenWork");
    STAGES.add((Runnable) hidden.getConstructor().newInstance());
    round();
    daemon("a worker with a long name", Service::round);
    System.out.println("serving");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      obey(line);
    }
  }
}
