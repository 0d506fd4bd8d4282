package programs;

/** A stream of HIP, with a module of the test kernels. A launch's width says who launched it. */
final class HipStream {
  final long handle;
  final long module;
  private final long empty;
  private final long spin;
  private final int ticksPerMillisecond;

  private HipStream(long handle, long module, int ticksPerMillisecond) {
    this.handle = handle;
    this.module = module;
    this.ticksPerMillisecond = ticksPerMillisecond;
    empty = Hip.function(module, "empty");
    spin = Hip.function(module, "spin");
  }

  /** Also makes the device the calling thread's. */
  static HipStream onDevice(int device) {
    Hip.setDevice(device);
    long module = Hip.loadData(Hip.compile());
    return new HipStream(Hip.createStream(), module, Hip.ticksPerMillisecond(device));
  }

  HipStream sibling() {
    return new HipStream(Hip.createStream(), module, ticksPerMillisecond);
  }

  HipStream with(long otherModule) {
    return new HipStream(handle, otherModule, ticksPerMillisecond);
  }

  void launch(int width, int threads) {
    Hip.launch(handle, empty, new int[] {width, 1, 1, threads, 1, 1}, 0, 0);
  }

  void launchIn(String region, int width) {
    Regions.in(region, () -> launch(width, 1));
  }

  void spin(long millis) {
    Hip.launch(handle, spin, new int[] {1, 1, 1, 1, 1, 1}, 0, millis * ticksPerMillisecond);
  }

  void synchronize() {
    Hip.synchronize(handle);
  }
}
