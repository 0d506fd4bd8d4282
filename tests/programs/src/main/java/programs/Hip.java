package programs;

/** HIP's runtime, through tests/native/hip_bridge.c. A call that fails throws its error's name. */
final class Hip {
  static {
    System.loadLibrary("hip_bridge");
  }

  private Hip() {}

  /** For the calling thread. */
  static native void setDevice(int device);

  /** The rate of the clock that the kernel spin reads. */
  static native int ticksPerMillisecond(int device);

  /** The code object of tests/native/hip_kernels.cpp, for the current device. */
  static native byte[] compile();

  static native long loadData(byte[] code);

  static native long loadFile(String path);

  static native void unload(long module);

  static native long function(long module, String name);

  static native long createStream();

  /** The shape is the grid in workgroups, then a workgroup. A second argument is zero. */
  static native void launch(long stream, long function, int[] shape, int shared, long argument);

  static native void synchronize(long stream);

  static native void synchronizeDevice();

  static native void beginCapture(long stream);

  /** Gives the graph, ready to be replayed. */
  static native long endCapture(long stream);

  static native void replay(long stream, long graph);

  static native long allocateDevice(long size);

  static native long allocatePinned(long size);

  static native long allocatePageable(long size);

  static native void freeDevice(long address);

  static native void freePinned(long address);

  static native void copy(long to, long from, long size);

  static native void copyAsync(long stream, long to, long from, long size);

  static native void fill(long stream, long address, long size);
}
