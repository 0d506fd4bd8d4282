package dev.gpuprof.gradle;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.gradle.api.GradleException;
import org.gradle.api.logging.Logging;

/** Each run has a new folder, so that none overwrites another or is judged by its recordings. */
final class RunFolder {
  private static final DateTimeFormatter NAME = DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss");

  private RunFolder() {}

  static Path createIn(Path parent) {
    String name = NAME.format(LocalDateTime.now());
    try {
      Files.createDirectories(parent, permissions("rwxr-xr-x"));
      for (int number = 1; ; number++) {
        Path folder = parent.resolve(number == 1 ? name : name + "-" + number);
        if (tryCreate(folder)) {
          linkAsLatest(folder);
          return folder;
        }
      }
    } catch (IOException e) {
      throw new GradleException(
          "gpuprof can't create a folder in " + parent + ". Set `out` to a writable folder.", e);
    }
  }

  private static boolean tryCreate(Path folder) throws IOException {
    try {
      Files.createDirectory(folder, permissions("rwx------"));
      return true;
    } catch (FileAlreadyExistsException e) {
      return false;
    }
  }

  /** Whatever the umask, nobody else can swap a run's files. Windows has no such permissions. */
  private static FileAttribute<?>[] permissions(String most) {
    if (!FileSystems.getDefault().supportedFileAttributeViews().contains("posix")) {
      return new FileAttribute<?>[0];
    }
    return new FileAttribute<?>[] {
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(most))
    };
  }

  private static void linkAsLatest(Path folder) {
    Path link = folder.resolveSibling("latest");
    try {
      if (Files.isSymbolicLink(link)) {
        Files.delete(link);
      }
      Files.createSymbolicLink(link, folder.getFileName());
    } catch (IOException e) {
      Logging.getLogger(RunFolder.class)
          .warn("gpuprof: {} is not a link to this run: {}", link, e.toString());
    }
  }

  /** The output folder of each JVM: the run's own, or one inside it for each fork. */
  static List<Path> outputsIn(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> inside = Files.list(folder)) {
      return Stream.concat(Stream.of(folder), inside.sorted())
          .filter(output -> Files.isDirectory(output.resolve("recording")))
          .collect(Collectors.toList());
    } catch (IOException e) {
      throw new GradleException("gpuprof can't list " + folder + ".", e);
    }
  }
}
