package programs;

import dev.gpuprof.GpuRegion;

/** Forks between two launches, and gives the recorder time to go over its ring. */
final class Fork {
  private Fork() {}

  @GpuRegion("outer")
  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    stream.launchIn("before", 1);
    Driver.forkChildThatExits();
    Tasks.sleep(800);
    stream.launchIn("after", 2);
    stream.synchronize();
  }
}
