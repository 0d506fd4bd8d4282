package dev.gpuprof.agent;

/** The recorder's start-up interface. Events go through {@code Hooks}. */
final class Recorder {
  static final int READY = 0;
  static final int BAD_OPTION = 2;
  static final int HELP_PRINTED = 3;

  private Recorder() {}

  /**
   * Parses the options, opens the recording and defines {@code Hooks} in the bootstrap loader.
   * Unless the result is {@link #READY}, the recorder has printed all that there is to say.
   */
  static native int configure(
      String options,
      String libraryPath,
      String commandPath,
      String javaVersion,
      byte[] hooksClass);

  /**
   * As {@link #configure}, in a JVM that is running. The folder is that of {@code gpuprof attach},
   * or null. Unless it is to leave the agent running by itself, captures are kept there. Returns
   * null, or the cause and the fix.
   */
  static native String attach(
      String options,
      String folder,
      boolean leave,
      String libraryPath,
      String commandPath,
      String javaVersion,
      byte[] hooksClass);

  /** In place of {@link #watchClasses}, after {@link #attach}. */
  static native void rewriteLoadedClasses();

  /** The values of {@code include=}, or of {@code exclude=}. */
  static native String[] patterns(boolean include);

  /**
   * From now on, the transformer gets each class that mentions the annotation, may inherit one, or
   * has a name with one of the prefixes.
   */
  static native void watchClasses(RegionTransformer transformer, String[] prefixes);
}
