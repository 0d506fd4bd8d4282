package dev.gpuprof;

/**
 * The only link between this jar and the agent.
 *
 * <p>As each copy of this class loads, the agent replaces the body of every method that it knows by
 * name and descriptor, and leaves the others as they are. Jars and agents of different versions
 * therefore work together, as long as a method here is never renamed or given another meaning.
 */
final class AgentBridge {
  private AgentBridge() {}

  /** Whether the agent is in this JVM, recording or not. */
  static boolean present() {
    return false;
  }

  /** Opens a region. Returns a token for {@link #end}, or 0 if nothing was opened. */
  static long begin(String name) {
    return 0;
  }

  /** Takes each token other than 0 exactly once, in any order and on any thread. */
  static void end(long token) {}

  static void mark(String name) {}

  static void counter(String name, long value) {}

  static void step() {}

  static void span(String name, long startNanos, long endNanos) {}

  static void setRecording(boolean on) {}

  /** Returns this thread's open regions for {@link #adopt}, or null if there are none. */
  static Object handOff() {
    return null;
  }

  /** Carries the regions of a hand-off to this thread. Returns a token as {@link #begin} does. */
  static long adopt(Object handOff) {
    return 0;
  }

  /** Returns the texts of {@link Row}s, or null if the agent does not know the question. */
  static String[] ask(String question) {
    return null;
  }
}
