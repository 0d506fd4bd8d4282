import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

public class Wrap {
  @GpuRegion("task")
  static int task() {
    return 1;
  }

  public static void main(String[] args) throws Exception {
    ExecutorService pool = Executors.newSingleThreadExecutor(task -> new Thread(task, "worker"));
    ExecutorService service = GpuProf.wrap(pool);
    Executor executor = GpuProf.wrap((Executor) pool::execute);
    Runnable runnable = () -> task();
    Callable<Integer> callable = () -> task();
    Callable<Integer> failing =
        () -> {
          task();
          throw new IOException("from the task");
        };
    System.out.println("nothing to carry: " + (GpuProf.wrap(runnable) == runnable));

    int sum = 0;
    try (Region region = GpuProf.region("submit")) {
      Runnable twice = GpuProf.wrap(runnable);
      pool.submit(twice).get();
      pool.submit(twice).get();
      sum += pool.submit(GpuProf.wrap(callable)).get();
      sum += CompletableFuture.supplyAsync(Wrap::task, executor).get();
      service.execute(runnable);
      service.submit(runnable).get();
      sum += service.submit(runnable, 1).get();
      sum += GpuProf.wrap(service).submit(callable).get();
      sum += service.invokeAll(List.of(callable, callable)).get(1).get();
      sum += service.invokeAll(List.of(callable), 1, TimeUnit.MINUTES).get(0).get();
      sum += service.invokeAny(List.of(callable));
      sum += service.invokeAny(List.of(callable), 1, TimeUnit.MINUTES);
      try {
        service.submit(failing).get();
      } catch (ExecutionException e) {
        System.out.println(e.getCause());
      }
    }
    service.shutdown();
    System.out.println(sum + " " + service.awaitTermination(1, TimeUnit.MINUTES));
    System.out.println(pool.isShutdown() + " " + service.isTerminated());

    ExecutorService common = GpuProf.wrap(ForkJoinPool.commonPool());
    if (common instanceof AutoCloseable) {
      ((AutoCloseable) common).close();
    }
  }
}
