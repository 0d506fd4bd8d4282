package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;

/** A CUDA stream. The width of a kernel's grid is how the tests tell one launch from another. */
final class Stream {
  enum LaunchCall {
    PLAIN,
    EXTENDED,
    COOPERATIVE,
    PER_THREAD
  }

  static final long MILLISECOND = 1_000_000;

  final long device;
  final long handle;

  private Stream(long device) {
    this.device = device;
    this.handle = Driver.createStream(device);
  }

  static Stream onDevice(int ordinal) {
    return new Stream(Driver.openDevice(ordinal));
  }

  static Stream inNewContext(int ordinal) {
    return new Stream(Driver.createContext(ordinal));
  }

  Stream sibling() {
    return new Stream(device);
  }

  void launch(int width) {
    launch(LaunchCall.PLAIN, width, 1, 1);
  }

  void launch(LaunchCall call, int width, int height, int threads) {
    Driver.launchEmpty(device, handle, call.ordinal(), width, height, threads);
  }

  void launchIn(String name, int width) {
    try (Region region = GpuProf.region(name)) {
      launch(width);
    }
  }

  /** A graph of empty kernels. */
  long graphOf(int nodes, int width) {
    Driver.beginLocalCapture(device, handle);
    for (int node = 0; node < nodes; node++) {
      launch(width);
    }
    return Driver.endCapture(device, handle);
  }

  void replay(long graph) {
    Driver.launchGraph(device, handle, graph);
  }

  /** Once its replays have ended. */
  void destroy(long graph) {
    synchronize();
    Driver.destroyGraph(device, graph);
  }

  void spin(long nanos) {
    Driver.launchSpin(device, handle, nanos);
  }

  void synchronize() {
    Driver.synchronizeStream(device, handle);
  }
}
