package dev.gpuprof;

import java.util.concurrent.Callable;

/** Tasks that run inside the regions that were open where they were wrapped. */
final class Carried {
  private Carried() {}

  static Runnable runnable(Runnable task) {
    Object handOff = task == null ? null : AgentBridge.handOff();
    try {
      return handOff == null ? task : new CarriedRunnable(task, handOff);
    } catch (VirtualMachineError e) {
      return task;
    }
  }

  static <T> Callable<T> callable(Callable<T> task) {
    Object handOff = task == null ? null : AgentBridge.handOff();
    try {
      return handOff == null ? task : new CarriedCallable<>(task, handOff);
    } catch (VirtualMachineError e) {
      return task;
    }
  }

  private static final class CarriedRunnable implements Runnable {
    private final Runnable task;
    private final Object handOff;

    CarriedRunnable(Runnable task, Object handOff) {
      this.task = task;
      this.handOff = handOff;
    }

    @Override
    public void run() {
      long token = AgentBridge.adopt(handOff);
      try {
        task.run();
      } finally {
        AgentBridge.end(token);
      }
    }

    @Override
    public String toString() {
      return task.toString();
    }
  }

  private static final class CarriedCallable<T> implements Callable<T> {
    private final Callable<T> task;
    private final Object handOff;

    CarriedCallable(Callable<T> task, Object handOff) {
      this.task = task;
      this.handOff = handOff;
    }

    @Override
    public T call() throws Exception {
      long token = AgentBridge.adopt(handOff);
      try {
        return task.call();
      } finally {
        AgentBridge.end(token);
      }
    }

    @Override
    public String toString() {
      return task.toString();
    }
  }
}
