import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

public class VirtualThreads {
  private static final AtomicInteger MOVED = new AtomicInteger();

  @GpuRegion(value = "request", args = true)
  static void request(int id) throws InterruptedException {
    String first = carrier();
    boolean moved = false;
    for (int i = 0; i < 3; i++) {
      Thread.sleep(2);
      moved |= !carrier().equals(first);
      part(id);
    }
    if (moved) {
      MOVED.incrementAndGet();
    }
  }

  @GpuRegion(value = "part", args = true)
  static void part(int id) {
    Thread.yield();
  }

  private static String carrier() {
    String description = Thread.currentThread().toString();
    return description.substring(description.indexOf('@'));
  }

  public static void main(String[] args) throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      int id = i;
      Runnable task =
          () -> {
            try {
              request(id);
            } catch (InterruptedException e) {
              throw new AssertionError(e);
            }
          };
      threads.add(Thread.ofVirtual().name("virtual-" + id).start(GpuProf.wrap(task)));
    }
    for (Thread thread : threads) {
      thread.join();
    }
    System.out.println(MOVED.get());
  }
}
