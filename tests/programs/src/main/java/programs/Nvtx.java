package programs;

/** A native library that emits NVTX: tests/native/nvtx_user.c. */
final class Nvtx {
  static {
    System.loadLibrary("nvtx_user");
  }

  private Nvtx() {}

  static native void push(String name);

  static native void pushWide();

  static native void pop();

  static native void mark(String name);

  static native long start(String name);

  static native void end(long range);

  static native long createDomain(String name);

  static native void pushIn(long domain, String name);

  static native void pushRegisteredIn(long domain, String name);

  static native void popIn(long domain);

  static native long startIn(long domain, String name);

  static native void endIn(long domain, long range);
}
