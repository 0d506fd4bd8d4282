package dev.gpuprof.agent;

import dev.gpuprof.hooks.Hooks;
import java.io.IOException;
import java.nio.file.Path;

/** Loads the recorder and installs the transformer. */
final class Startup {
  /** Kept so that an agent given twice meets the same copy of the library, which knows. */
  private static Path nativeFolder;

  private Startup() {}

  static void run(String options) throws IOException, SetupException {
    Bundle bundle = new Bundle();
    String library = load(bundle);
    String command = nativeFolder.resolve(Bundle.COMMAND).toString();

    String version = System.getProperty("java.version");
    int status = Recorder.configure(options, library, command, version, bundle.hooksClass());
    if (status == Recorder.READY) {
      install();
    } else if (status == Recorder.BAD_OPTION) {
      Runtime.getRuntime().halt(2);
    } else if (status == Recorder.HELP_PRINTED) {
      Runtime.getRuntime().halt(0);
    }
  }

  /** In a JVM that is running. A timed capture has the classes rewritten by its own patterns. */
  static void runLate(String options, String folder, boolean leave)
      throws IOException, SetupException {
    Bundle bundle = new Bundle();
    String library = load(bundle);
    String command = nativeFolder.resolve(Bundle.COMMAND).toString();
    String version = System.getProperty("java.version");
    byte[] hooks = bundle.hooksClass();
    String refusal = Recorder.attach(options, folder, leave, library, command, version, hooks);
    if (refusal != null) {
      throw new SetupException(refusal);
    }
    Hooks.initialize();
    if (leave) {
      Recorder.rewriteLoadedClasses();
      tellOfUnmatchedAtExit(LateRegions.latestPatterns(), true);
    }
  }

  /** Returns the library's path. */
  private static String load(Bundle bundle) throws SetupException {
    if (nativeFolder == null) {
      nativeFolder = NativeCache.forThisUser(bundle).unpack();
    }
    String library = nativeFolder.resolve(Bundle.LIBRARY).toString();
    try {
      System.load(library);
      return library;
    } catch (IllegalCallerException e) {
      throw new SetupException(
          "this JVM denies native access. Add --enable-native-access=ALL-UNNAMED.");
    } catch (UnsatisfiedLinkError e) {
      throw new SetupException(
          "the recorder does not load (" + e.getMessage() + "). " + Bundle.NEEDS);
    }
  }

  private static void install() {
    Hooks.initialize();
    Patterns patterns = new Patterns(Recorder.patterns(true), Recorder.patterns(false));
    tellOfUnmatchedAtExit(patterns, false);
    RegionTransformer transformer = new RegionTransformer(patterns);
    Recorder.watchClasses(transformer, transformer.prefixes());
  }

  private static void tellOfUnmatchedAtExit(Patterns patterns, boolean late) {
    if (patterns != null && patterns.hasIncludes()) {
      Runtime.getRuntime().addShutdownHook(new UnmatchedIncludes(patterns, late));
    }
  }

  /** Only at exit is it known that no class will match. */
  private static final class UnmatchedIncludes extends Thread {
    private final Patterns patterns;
    private final boolean late;

    UnmatchedIncludes(Patterns patterns, boolean late) {
      super("gpuprof-patterns");
      this.patterns = patterns;
      this.late = late;
    }

    @Override
    public void run() {
      // Each further attach puts its own copy of the patterns in their place.
      for (String notice : (late ? LateRegions.latestPatterns() : patterns).unmatchedIncludes()) {
        Hooks.notice(notice);
      }
    }
  }
}
