package dev.gpuprof.gradle;

import static dev.gpuprof.gradle.Sample.assertLacks;
import static dev.gpuprof.gradle.Sample.calls;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A library and two programs, in the Kotlin DSL. */
class MultiProjectTest {
  @TempDir Path temporary;

  @ParameterizedTest
  @EnumSource
  void eachProgramIsProfiledAndTheLibraryPublishesNothingOfOurs(Tools.Gradle gradle)
      throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.append("settings.gradle", "include 'library', 'one', 'two'");
    String plugin = "id(\"dev.gpuprof\") version \"" + Sample.VERSION + "\"";
    sample.write(
        "library/build.gradle.kts",
        """
        plugins { `java-library`; `maven-publish`; %s }
        group = "com.acme"
        version = "1"
        publishing.publications.create<MavenPublication>("maven") { from(components["java"]) }
        """
            .formatted(plugin));
    sample.write(
        "library/src/main/java/Library.java",
        "class Library { @dev.gpuprof.GpuRegion static void work() {} static void plain() {} }");
    for (String program : List.of("one", "two")) {
      sample.write(
          program + "/build.gradle.kts",
          """
          plugins { application; %s }
          dependencies { implementation(project(":library")) }
          application { mainClass = "Main" }
          gpuprof {
              gpu = false
              gpuWait = "1s"
              out = layout.buildDirectory.dir("profiles")
          }
          tasks.profileRun { gpuprof { include.add("Library#plain") } }
          tasks.profileTest {
              gpuprof {
                  budgets {
                      region("never") { launches = 1; gpuTimePerCall = "1ms" }
                      peakMemory { device = "1GB" }
                  }
              }
          }
          """
              .formatted(plugin));
      sample.write(
          program + "/src/main/java/Main.java",
          """
          class Main {
            public static void main(String[] args) {
              try (var region = dev.gpuprof.GpuProf.region("%s")) { Library.work(); Library.plain(); }
            }
          }
          """
              .formatted(program));
    }

    sample.succeed(
        "profileRun",
        "installDist",
        "generatePomFileForMavenPublication",
        "generateMetadataFileForMavenPublication",
        "--parallel");

    for (String program : List.of("one", "two")) {
      String report = sample.read(program + "/build/profiles/profileRun/latest/report.txt");
      for (String region : List.of(program, "Library.work", "Library.plain")) {
        assertEquals(1, calls(report, region), region);
      }
    }
    assertTrue(sample.has("one/build/install/one/lib/gpuprof-annotations.jar"));
    assertLacks(sample.read("library/build/publications/maven/pom-default.xml"), "gpuprof");
    assertLacks(sample.read("library/build/publications/maven/module.json"), "gpuprof");
  }

  @Test
  void aLibraryCanDeclareTheAnnotationsItself() throws IOException {
    Sample sample = new Sample(temporary);
    sample.program("");
    sample.buildFile(
        "application",
        """
        repositories { maven { url = uri('%s') } }
        dependencies { implementation 'dev.gpuprof:gpuprof-annotations:%s' }
        application.mainClass = 'app.Main'
        gpuprof.addAnnotations = false
        """
            .formatted(Tools.REPOSITORY, Sample.VERSION));
    assertEquals(1, calls(sample.succeed("profileRun", "installDist"), "work"));
    assertEquals(
        List.of("gpuprof-annotations-" + Sample.VERSION + ".jar", "sample.jar"),
        sample.list("build/install/sample/lib").stream()
            .map(jar -> "" + jar.getFileName())
            .toList());
  }
}
