package dev.gpuprof.gradle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** What the repository's scripts and `make test-build` provide. */
final class Tools {
  static final Path ROOT = Path.of(System.getProperty("gpuprof.root"));
  static final URI REPOSITORY = ROOT.resolve("build/test-repository").toUri();
  static final Path JDK_11 = find("find-jdk", "11");
  static final Path JDK_25 = find("find-jdk", "25");

  /** The releases that the plugin is tested on. */
  enum Gradle {
    OLDEST,
    CURRENT;

    Path home() throws IOException {
      return this == CURRENT
          ? Path.of(System.getProperty("gpuprof.gradle"))
          : find("find-gradle", "oldest").toRealPath().getParent().getParent();
    }
  }

  private Tools() {}

  private static Path find(String script, String argument) {
    try {
      Process process =
          new ProcessBuilder(ROOT.resolve("scripts").resolve(script).toString(), argument)
              .redirectErrorStream(true)
              .start();
      String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertEquals(0, process.waitFor(), printed);
      return Path.of(printed.lines().reduce((earlier, later) -> later).orElseThrow());
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(script + " did not run", e);
    }
  }
}
