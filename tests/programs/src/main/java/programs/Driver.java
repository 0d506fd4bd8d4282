package programs;

/** The CUDA driver, through tests/native/bridge*.c. Using this class loads and starts CUDA. */
final class Driver {
  static {
    System.loadLibrary("bridge");
    init();
  }

  private Driver() {}

  private static native void init();

  static native long processCpuNanos();

  static native void forkChildThatExits();

  static native int forkChildThatStays();

  static native void exitProcess(int code);

  static native void writeTo(long address);

  static native long openDevice(int ordinal);

  static native long createStream(long device);

  static native void launchEmpty(long device, long stream, int call, int x, int y, int threads);

  static native void launchSpin(long device, long stream, long nanos);

  static native void launchTile(long device, long stream, long out, int dynamicShared);

  static native void synchronizeStream(long device, long stream);

  static native void synchronizeDevice(long device);

  static native long recordEvent(long device, long stream);

  static native void waitEvent(long device, long stream, long event);

  static native void synchronizeEvent(long device, long event);

  static native void beginCapture(long device, long stream);

  static native void beginLocalCapture(long device, long stream);

  static native long endCapture(long device, long stream);

  static native void launchGraph(long device, long stream, long graph);

  static native void destroyGraph(long device, long graph);

  static native long allocateDevice(long device, long bytes);

  static native long allocateRows(long device, long width, long rows);

  static native long allocateManaged(long device, long bytes);

  static native void free(long device, long address);

  static native long allocateAsync(long device, long stream, long bytes);

  static native long allocatePerThread(long device, long bytes);

  static native long createPool(long device, int ordinal);

  static native long allocateFromPool(long device, long stream, long pool, long bytes);

  static native void freeAsync(long device, long stream, long address);

  static native void freePerThread(long device, long address);

  static native long createPhysical(long device, int ordinal, long bytes);

  static native long retainPhysical(long device, long address);

  static native void releasePhysical(long device, long handle);

  static native long reserveAddresses(long device, long bytes);

  static native void map(long device, long address, long bytes, long handle);

  static native void unmap(long device, long address, long bytes);

  static native long allocatePinned(long device, long bytes);

  static native long allocatePortable(long device, long bytes);

  static native void freePinned(long device, long address);

  static native long allocatePageable(long bytes);

  static native void register(long device, long address, long bytes);

  static native void unregister(long device, long address);

  static native long createContext(int ordinal);

  static native void destroyContext(long device);

  static native void uploadAndWait(long device, long to, long from, long bytes);

  static native void downloadAndWait(long device, long to, long from, long bytes);

  static native void upload(long device, long stream, long to, long from, long bytes);

  static native void download(long device, long stream, long to, long from, long bytes);

  static native void copy(long device, long stream, long to, long from, long bytes);

  static native void copyToPeer(
      long device, long stream, long peer, long to, long from, long bytes);

  static native void fill(long device, long stream, long to, byte value, long bytes);
}
