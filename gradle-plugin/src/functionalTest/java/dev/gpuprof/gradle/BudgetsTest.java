package dev.gpuprof.gradle;

import static dev.gpuprof.gradle.Sample.assertHas;
import static dev.gpuprof.gradle.Sample.assertLacks;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The program launches as many kernels as its argument says, half of them in the region "odd". */
class BudgetsTest {
  private static final String KEPT = "launches of \"odd\": 5, and the limit is 5";

  private Sample sample;

  @BeforeEach
  void putAProgramOnTheFakeGpu(@TempDir Path temporary) throws IOException {
    sample = new Sample(temporary);
    sample.buildFile(
        "application",
        """
        def built = '%s'
        dependencies { runtimeOnly files("$built/programs/programs.jar") }
        application.mainClass = 'programs.Launches'
        run {
          args '10'
          systemProperty 'java.library.path', "$built/native-tests"
          environment 'LD_LIBRARY_PATH', "$built/native-tests/fake-13/driver"
        }
        gpuprof.cupti = file("$built/native-tests/fake-13/cupti")
        """
            .formatted(Tools.ROOT.resolve("build")));
  }

  @Test
  void aRunIsHeldToItsBudgetsAndEarlierRunsDoNotCount() throws IOException {
    sample.append(
        "build.gradle",
        """
        gpuprof.budgets {
          region('odd') { launches = 5; launchesPerCall = 1; gpuTime = '10s'; gpuTimePerCall = '1s' }
          peakMemory { device = '1GB'; pinned = '1GB'; managed = '1GB' }
        }
        """);
    String kept = sample.succeed("profileRun");
    assertHas(kept, KEPT);
    assertEquals(7, kept.lines().filter(line -> line.startsWith("ok ")).count(), kept);
    assertHas(
        sample.fail("profileRun", "--args=14"),
        "OVER        launches of \"odd\": 7, and the limit is 5",
        "See the profile at: file:");
    assertHas(sample.succeed("profileRun"), "Reusing configuration cache", KEPT);
  }

  @Test
  void peakMemoryOverItsLimitFailsTheBuild() throws IOException {
    sample.append(
        "build.gradle",
        """
        application.mainClass = 'programs.Allocations'
        profileRun { gpuprof { budgets.peakMemory.device = '10MB' } }
        """);
    assertHas(
        sample.fail("profileRun", "--args=peak"),
        "peak GPU memory: 12.4 MiB, and the limit is 10.0 MiB");
  }

  @Test
  void aBudgetThatCannotBeMeasuredFailsUnlessBudgetsAreOff() throws IOException {
    sample.append("build.gradle", "gpuprof.budgets.region('odd') { launches = 5 }");
    assertHas(sample.fail("profileRun", "--no-gpu"), "UNMEASURED", "no GPU work was recorded");
    assertHas(sample.fail("profileRun", "--args=0"), "UNMEASURED", "no region ran");
    assertLacks(sample.succeed("profileRun", "--no-gpu", "--no-budgets"), "limit");
  }

  @Test
  void aMistypedLimitFailsBeforeTheProgramStarts() throws IOException {
    sample.append("build.gradle", "gpuprof.budgets.region('odd') { gpuTime = '20' }");
    assertHas(sample.fail("profileRun"), "a time with its unit");
    assertFalse(sample.has("build/gpuprof"));
  }
}
