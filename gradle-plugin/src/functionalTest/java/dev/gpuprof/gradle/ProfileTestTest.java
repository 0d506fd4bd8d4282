package dev.gpuprof.gradle;

import static dev.gpuprof.gradle.Sample.assertHas;
import static dev.gpuprof.gradle.Sample.calls;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ProfileTestTest {
  private static final String JUNIT =
      "dependencies { testImplementation files('%s'.split(':')) }\n"
          .formatted(System.getProperty("gpuprof.junit"));

  @TempDir Path temporary;

  @ParameterizedTest
  @EnumSource
  void itRunsWhatTestWouldWithARecordingForEachFork(Tools.Gradle gradle) throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.program("");
    writeTest(sample, "Once", "quick", 1);
    writeTest(sample, "Twice", "quick", 2);
    writeTest(sample, "Tagged", "gpu", 3);
    writeTest(sample, "Filtered", "quick", 4);
    sample.buildFile(
        "java",
        JUNIT
            + """
            test {
              useJUnitPlatform { excludeTags 'gpu' }
              filter.excludeTestsMatching 'Filtered'
              forkEvery = 1
              systemProperty 'colour', 'blue'
              environment 'SHADE', 'light'
            }
            """);

    String output = sample.succeed("profileTest");
    assertEquals(List.of(1, 2), callsInEachFork(sample));
    assertHas(output, "Regions", "See the profile at: file:");
    assertTrue(sample.has("build/test-results/profileTest/TEST-Once.xml"));
    assertHas(sample.succeed("profileTest"), "Reusing configuration cache");
    assertEquals(List.of(1, 2), callsInEachFork(sample));

    sample.succeed("test", "--tests=Once", "profileTest", "--tests=Twice");
    assertEquals(List.of(2), callsInEachFork(sample));
    assertEquals(3, sample.list("build/gpuprof/profileTest").size());
    assertHas(sample.read("build/test-results/test/TEST-Once.xml"), "agent: false");
    assertHas(sample.read("build/test-results/profileTest/TEST-Twice.xml"), "agent: true");
  }

  @Test
  void itsOwnTagsReplaceThoseOfTestAndAFailureLeavesARecording() throws IOException {
    Sample sample = new Sample(temporary);
    sample.program("");
    writeTest(sample, "Once", "quick", 1);
    writeTest(sample, "Tagged", "gpu", 3);
    sample.buildFile(
        "java",
        JUNIT
            + """
            test { useJUnitPlatform { excludeTags 'gpu' } }
            profileTest { useJUnitPlatform { includeTags 'gpu' } }
            """);
    assertHas(
        sample.fail("profileTest"), "1 test completed, 1 failed", "See the profile at: file:");
    assertEquals(List.of(3), callsInEachFork(sample));
  }

  @ParameterizedTest
  @EnumSource
  void budgetsFailWhenThereAreNoTestsToMeasure(Tools.Gradle gradle) throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.buildFile("java", "gpuprof.budgets.region('work') { launches = 1 }");
    assertHas(sample.fail("profileTest"), "could not be measured: there are no tests");
    assertHas(sample.succeed("profileTest", "--no-budgets"), "no tests to profile");
  }

  /** It enters the region {@code calls} times, and passes if the build gave it a colour. */
  private static void writeTest(Sample sample, String name, String tag, int calls)
      throws IOException {
    sample.write(
        "src/test/java/" + name + ".java",
        """
        import org.junit.jupiter.api.*;

        class %s {
          @Test @Tag("%s") void works() {
            var flags = java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments();
            System.out.println("agent: " + flags.toString().contains("-javaagent"));
            for (int i = 0; i < %d; i++) app.Main.work();
            Assertions.assertEquals("light blue", System.getenv("SHADE") + " " + System.getProperty("colour"));
          }
        }
        """
            .formatted(name, tag, calls));
  }

  /** Gradle starts a fork for a class that a tag then rules out, so some have no calls. */
  private static List<Integer> callsInEachFork(Sample sample) throws IOException {
    List<Integer> found = new ArrayList<>();
    for (Path fork : sample.list("build/gpuprof/profileTest/latest")) {
      found.add(calls(Files.readString(fork.resolve("report.txt")), "work"));
    }
    return found.stream().filter(count -> count > 0).sorted().toList();
  }
}
