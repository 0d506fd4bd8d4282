package dev.gpuprof.spark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.hadoop.util.ShutdownHookManager;

/**
 * The private folder that an attached agent records into. It lasts as long as the JVM, which in
 * local mode may run several applications, and is then deleted unless a copy is incomplete.
 */
final class LocalFolder {
  private static final AtomicInteger INCOMPLETE_COPIES = new AtomicInteger();

  private LocalFolder() {}

  static Path create(String parent) throws Refusal {
    Path folder;
    try {
      Path place = Files.createDirectories(Path.of(parent).toAbsolutePath().resolve("."));
      folder = Files.createTempDirectory(place, "gpuprof-executor-").normalize();
    } catch (IOException e) {
      String advice = "; choose another " + Keys.PREFIX + "local_dir";
      throw new Refusal("can't write to " + parent + ": " + Log.cause(e) + advice);
    }
    Runnable cleanUp =
        () -> {
          if (INCOMPLETE_COPIES.get() == 0) {
            delete(folder);
          }
        };
    ShutdownHookManager.get().addShutdownHook(cleanUp, ExecutorSide.HOOK_PRIORITY - 1);
    return folder;
  }

  static void copyBegins() {
    INCOMPLETE_COPIES.incrementAndGet();
  }

  static void copyIsComplete() {
    INCOMPLETE_COPIES.decrementAndGet();
  }

  static void delete(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException | RuntimeException e) {
      Log.info("could not delete " + folder + ": " + Log.cause(e));
    }
  }
}
