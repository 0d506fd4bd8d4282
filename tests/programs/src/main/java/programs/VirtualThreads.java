package programs;

/** 200 virtual threads each launch five kernels in a region, and yield their carrier in between. */
final class VirtualThreads {
  private VirtualThreads() {}

  public static void main(String[] args) throws Exception {
    Stream stream = Stream.onDevice(0);
    Tasks.runAll(
        200, Tasks.virtualThreads(), task -> Regions.in("task " + task, () -> work(stream, task)));
    stream.synchronize();
  }

  private static void work(Stream stream, int task) {
    for (int i = 0; i < 5; i++) {
      stream.launch(task + 1);
      Tasks.sleep(2);
    }
  }
}
