package programs;

import static programs.Stream.MILLISECOND;

/** Kernels that overlap: four on as many streams, and then four on one stream. */
final class Overlaps {
  private static final int KERNELS = 4;

  private Overlaps() {}

  private static native long loadDependentSpin(long device);

  private static native void launchDependent(long device, long stream, long function, long nanos);

  public static void main(String[] args) {
    Stream first = Stream.onDevice(0);
    Stream[] streams = {first, first.sibling(), first.sibling(), first.sibling()};
    long dependent = loadDependentSpin(first.device);
    // A kernel's first launch may wait for the whole device.
    first.spin(1);
    if (dependent != 0) {
      launchDependent(first.device, first.handle, dependent, 1);
    }
    first.synchronize();

    Regions.in("streams", () -> onSeveral(streams));
    if (dependent != 0) {
      Regions.in("one stream", () -> onOne(first, dependent));
    }
  }

  private static void onSeveral(Stream[] streams) {
    for (int i = 0; i < KERNELS; i++) {
      Stream stream = streams[i];
      long nanos = length(i);
      Regions.in("streams " + i, () -> stream.spin(nanos));
    }
    Driver.synchronizeDevice(streams[0].device);
  }

  private static void onOne(Stream stream, long function) {
    for (int i = 0; i < KERNELS; i++) {
      long nanos = length(i);
      Regions.in(
          "one stream " + i, () -> launchDependent(stream.device, stream.handle, function, nanos));
    }
    Driver.synchronizeDevice(stream.device);
  }

  /** Each outlasts the one before, so that none lies inside another. */
  private static long length(int index) {
    return (400 + 20 * index) * MILLISECOND;
  }
}
