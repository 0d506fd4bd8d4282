package dev.gpuprof;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Wraps each task as it is submitted, and leaves all else, futures included, to the service. */
final class CarryingExecutorService implements ExecutorService, AutoCloseable {
  private final ExecutorService service;

  CarryingExecutorService(ExecutorService service) {
    this.service = service;
  }

  @Override
  public void execute(Runnable task) {
    service.execute(Carried.runnable(task));
  }

  @Override
  public Future<?> submit(Runnable task) {
    return service.submit(Carried.runnable(task));
  }

  @Override
  public <T> Future<T> submit(Runnable task, T result) {
    return service.submit(Carried.runnable(task), result);
  }

  @Override
  public <T> Future<T> submit(Callable<T> task) {
    return service.submit(Carried.callable(task));
  }

  @Override
  public <T> List<Future<T>> invokeAll(Collection<? extends Callable<T>> tasks)
      throws InterruptedException {
    return service.invokeAll(carried(tasks));
  }

  @Override
  public <T> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    return service.invokeAll(carried(tasks), timeout, unit);
  }

  @Override
  public <T> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    return service.invokeAny(carried(tasks));
  }

  @Override
  public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return service.invokeAny(carried(tasks), timeout, unit);
  }

  @Override
  public void shutdown() {
    service.shutdown();
  }

  @Override
  public List<Runnable> shutdownNow() {
    return service.shutdownNow();
  }

  @Override
  public boolean isShutdown() {
    return service.isShutdown();
  }

  @Override
  public boolean isTerminated() {
    return service.isTerminated();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return service.awaitTermination(timeout, unit);
  }

  /**
   * {@code ExecutorService.close} of Java 19 and later. Its default would wait for ever for the
   * common pool, whose own {@code close} returns at once.
   */
  @Override
  public void close() {
    if (!(service instanceof AutoCloseable)) {
      service.shutdown();
      return;
    }
    try {
      ((AutoCloseable) service).close();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public String toString() {
    return service.toString();
  }

  private static <T> List<Callable<T>> carried(Collection<? extends Callable<T>> tasks) {
    List<Callable<T>> carried = new ArrayList<>(tasks.size());
    for (Callable<T> task : tasks) {
      carried.add(Carried.callable(task));
    }
    return carried;
  }
}
