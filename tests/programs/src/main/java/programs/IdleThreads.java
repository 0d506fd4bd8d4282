package programs;

import dev.gpuprof.GpuProf;

/** Usage: IdleThreads COUNT. Each thread makes one region, and then sleeps. */
final class IdleThreads {
  private IdleThreads() {}

  public static void main(String[] args) {
    for (int i = 0; i < Integer.parseInt(args[0]); i++) {
      new Thread(IdleThreads::work).start();
    }
  }

  private static void work() {
    GpuProf.region("once").close();
    Tasks.sleep(1500);
  }
}
