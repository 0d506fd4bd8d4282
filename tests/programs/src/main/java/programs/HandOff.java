package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Hands launches to a pool, which gets to them only after the regions that did so have ended. */
final class HandOff {
  private static final ExecutorService POOL =
      Executors.newSingleThreadExecutor(task -> new Thread(task, "pool"));

  private HandOff() {}

  public static void main(String[] args) throws Exception {
    Stream stream = Stream.onDevice(0);
    CountDownLatch submitted = new CountDownLatch(1);
    POOL.submit(
        () -> {
          submitted.await();
          return null;
        });
    request(stream);
    submitted.countDown();
    POOL.submit(stream::synchronize).get();
    POOL.shutdown();
  }

  @GpuRegion("request")
  private static void request(Stream stream) {
    Runnable runnable = () -> stream.launch(1);
    Callable<Void> callable =
        () -> {
          stream.launch(2);
          return null;
        };
    Regions.in("runnable", () -> POOL.execute(GpuProf.wrap(runnable)));
    Regions.in("callable", () -> POOL.submit(GpuProf.wrap(callable)));
    Regions.in("executor", () -> GpuProf.wrap(POOL).execute(() -> stream.launchIn("inner", 3)));
    Regions.in("not wrapped", () -> POOL.execute(() -> stream.launch(4)));
  }
}
