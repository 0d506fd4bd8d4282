package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;

/** Launches kernels, told apart by their width, where it is least obvious which region is open. */
final class Attribution {
  private static final Stream STREAM = Stream.onDevice(0);

  private static Runnable secondHop;

  private Attribution() {}

  public static void main(String[] args) throws InterruptedException {
    Region first = GpuProf.region("closed first");
    Region second = GpuProf.region("closed second");
    first.close();
    STREAM.launch(1);
    second.close();

    onAnotherThread(GpuProf.region("closed elsewhere")::close);
    STREAM.launch(2);

    try {
      failing();
    } catch (IllegalStateException expected) {
      STREAM.launch(4);
    }

    onAnotherThread(origin());
    onAnotherThread(secondHop);
    inPlace();
    STREAM.synchronize();
  }

  @GpuRegion("failing")
  private static void failing() {
    STREAM.launch(3);
    throw new IllegalStateException();
  }

  @GpuRegion("origin")
  private static Runnable origin() {
    return GpuProf.wrap(() -> relay());
  }

  @GpuRegion("relay")
  private static void relay() {
    secondHop = GpuProf.wrap(() -> STREAM.spin(1_000_000));
  }

  @GpuRegion("in place")
  private static void inPlace() {
    Runnable task = () -> STREAM.launch(5);
    GpuProf.wrap(GpuProf.wrap(task)).run();
  }

  private static void onAnotherThread(Runnable task) throws InterruptedException {
    Thread thread = new Thread(task);
    thread.start();
    thread.join();
  }
}
