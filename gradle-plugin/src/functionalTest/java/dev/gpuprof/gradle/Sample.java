package dev.gpuprof.gradle;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.gradle.testkit.runner.GradleRunner;
import org.gradle.testkit.runner.internal.DefaultGradleRunner;

/**
 * A user's project, whose only repository is the plugin's. Its path has a space, a comma and a
 * percent sign. It is built with the configuration cache, and a deprecation fails it.
 */
final class Sample {
  static final String VERSION = System.getProperty("gpuprof.version");

  final Path folder;
  final Map<String, String> environment = new HashMap<>(System.getenv());
  private final Path gradleHome;

  Sample(Path temporary) throws IOException {
    this(temporary, Tools.Gradle.CURRENT);
  }

  Sample(Path temporary, Tools.Gradle gradle) throws IOException {
    folder = temporary.toRealPath().resolve("my project, 100%p");
    gradleHome = gradle.home();
    environment.keySet().removeIf(name -> name.startsWith("GPUPROF_"));
    write(
        "settings.gradle",
        """
        pluginManagement { repositories { maven { url = uri('%s') } } }
        rootProject.name = 'sample'
        """
            .formatted(Tools.REPOSITORY));
    // The same for every sample, so that they share a daemon. TestKit stops it when the tests end.
    write(
        "gradle.properties",
        """
        org.gradle.jvmargs=-Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1
        org.gradle.configuration-cache=true
        org.gradle.warning.mode=fail
        org.gradle.java.installations.paths=%s,%s
        """
            .formatted(Tools.JDK_11.toRealPath(), Tools.JDK_25.toRealPath()));
  }

  void write(String path, String text) throws IOException {
    Path file = folder.resolve(path);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  void append(String path, String text) throws IOException {
    write(path, read(path) + text);
  }

  String read(String path) throws IOException {
    return Files.readString(folder.resolve(path));
  }

  boolean has(String path) {
    return Files.exists(folder.resolve(path));
  }

  /** Writes a Groovy build file that applies {@code plugin} and ours. */
  void buildFile(String plugin, String rest) throws IOException {
    write(
        "build.gradle",
        "plugins { id '%s'; id 'dev.gpuprof' version '%s' }\n%s".formatted(plugin, VERSION, rest));
  }

  /** Writes the class {@code app.Main}, whose method {@code work} is the region "work". */
  void program(String statements) throws IOException {
    write(
        "src/main/java/app/Main.java",
        """
        package app;

        public class Main {
          @dev.gpuprof.GpuRegion("work") public static void work() {}

          public static void plain() {}

          public static void main(String[] args) throws Exception {
            work();
            %s
          }
        }
        """
            .formatted(statements));
  }

  String succeed(String... arguments) {
    return runner(arguments).build().getOutput();
  }

  String fail(String... arguments) {
    return runner(arguments).buildAndFail().getOutput();
  }

  /** The report of the task's latest run. */
  String report(String task) throws IOException {
    return read("build/gpuprof/" + task + "/latest/report.txt");
  }

  List<Path> list(String path) throws IOException {
    try (Stream<Path> inside = Files.list(folder.resolve(path))) {
      return inside.filter(file -> !Files.isSymbolicLink(file)).sorted().toList();
    }
  }

  private GradleRunner runner(String... arguments) {
    List<String> words = new ArrayList<>(List.of(arguments));
    words.add("--offline");
    // The public class has no way to give a build input.
    return new DefaultGradleRunner()
        .withStandardInput(new ByteArrayInputStream("typed\n".getBytes(StandardCharsets.UTF_8)))
        .withGradleInstallation(gradleHome.toFile())
        .withTestKitDir(Tools.ROOT.resolve(".tools/testkit").toFile())
        .withProjectDir(folder.toFile())
        .withEnvironment(environment)
        .withArguments(words);
  }

  static void assertHas(String text, String... parts) {
    for (String part : parts) {
      assertTrue(text.contains(part), () -> "no \"" + part + "\" in:\n" + text);
    }
  }

  static void assertLacks(String text, String... parts) {
    for (String part : parts) {
      assertFalse(text.contains(part), () -> "\"" + part + "\" in:\n" + text);
    }
  }

  /** The calls in the region's row of a report or a summary; 0 if it has no row. */
  static int calls(String report, String region) {
    return report
        .lines()
        .filter(line -> line.matches(" +\\d+ .*") && line.endsWith("  " + region))
        .mapToInt(line -> Integer.parseInt(line.strip().split(" ")[0]))
        .findFirst()
        .orElse(0);
  }
}
