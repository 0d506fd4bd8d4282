package programs;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntConsumer;

/** Runs numbered tasks on a thread each, and passes on their failures. */
final class Tasks {
  private Tasks() {}

  /** The threads are named worker-0, worker-1 and so on. */
  static void runAll(int count, ThreadFactory threads, IntConsumer body)
      throws InterruptedException, ExecutionException {
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int number = i;
      tasks.add(new FutureTask<>(() -> body.accept(number), null));
      Thread thread = threads.newThread(tasks.get(i));
      thread.setName("worker-" + number);
      thread.start();
    }
    for (FutureTask<Void> task : tasks) {
      task.get();
    }
  }

  /** By reflection, because these programs also run on JDKs that have none. */
  static ThreadFactory virtualThreads() throws ReflectiveOperationException {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    return (ThreadFactory)
        Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
  }

  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
