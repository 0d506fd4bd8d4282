package programs;

/** Threads that native code starts, through tests/native/bridge_threads.c. */
final class NativeThreads {
  enum Life {
    UNATTACHED,
    ATTACHED,
    DETACHED_AS_IT_DIES,
    LAUNCHES_AS_IT_DIES
  }

  private NativeThreads() {}

  /** Launches one kernel on a new thread, in a region of the thread's name if it runs Java. */
  static void launch(Life life, String name, Stream stream, int width) {
    Runnable inJava = () -> stream.launchIn(name, width);
    run(life.ordinal(), name, stream.device, stream.handle, width, inJava);
  }

  /** Runs the task as a driver's callback does: on a thread that attaches for it, and detaches. */
  static void call(Stream stream, Runnable task) {
    run(Life.ATTACHED.ordinal(), "callback", stream.device, stream.handle, 0, task);
  }

  private static native void run(
      int life, String name, long device, long stream, int width, Runnable task);
}
