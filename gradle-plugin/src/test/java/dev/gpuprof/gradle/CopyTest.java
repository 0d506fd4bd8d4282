package dev.gpuprof.gradle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.gradle.api.Project;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.testing.junit.JUnitOptions;
import org.gradle.api.tasks.testing.testng.TestNGOptions;
import org.gradle.testfixtures.ProjectBuilder;
import org.junit.jupiter.api.Test;

/** What becomes of the settings that both a task and its profiling copy have. */
class CopyTest {
  private final Project project = ProjectBuilder.builder().build();

  CopyTest() {
    project.getPluginManager().apply("application");
  }

  @Test
  void theCopysOwnSettingsWinAndItsFlagsAreAdded() {
    JavaExec run = project.getTasks().named("run", JavaExec.class).get();
    run.args("long");
    run.jvmArgs("--add-opens", "a/a=x", "-Xss1m");
    run.systemProperties(Map.of("a", 1, "b", 1));
    run.setMaxHeapSize("1g");
    ProfileExec copy = project.getTasks().register("copy", ProfileExec.class).get();
    copy.args("short");
    copy.jvmArgs("-Xss1m", "--add-opens", "b/b=x");
    copy.systemProperty("b", 2);
    copy.setMaxHeapSize("2g");

    ExecCopy.copy(run, copy);

    assertEquals(List.of("short"), copy.getArgs());
    assertEquals(
        List.of("--add-opens", "a/a=x", "-Xss1m", "--add-opens", "b/b=x"), copy.getJvmArgs());
    assertEquals(Map.of("a", 1, "b", 2), copy.getSystemProperties());
    assertEquals("2g", copy.getMaxHeapSize());
    assertNull(copy.getMinHeapSize());
  }

  @Test
  void testNgsGroupsAreCopied() {
    test().useTestNG(options -> options.includeGroups("gpu"));
    assertEquals(Set.of("gpu"), ((TestNGOptions) copyOfTest().getOptions()).getIncludeGroups());
  }

  @Test
  void junit4sCategoriesAreCopied() {
    test().useJUnit(options -> options.excludeCategories("Slow"));
    assertEquals(Set.of("Slow"), ((JUnitOptions) copyOfTest().getOptions()).getExcludeCategories());
  }

  @Test
  void theCopyHasOneJacocoAgentBesideOurs() {
    project.getPluginManager().apply("jacoco");
    assertEquals(1, test().getJvmArgumentProviders().size());
    assertEquals(2, copyOfTest().getJvmArgumentProviders().size());
  }

  private org.gradle.api.tasks.testing.Test test() {
    return project.getTasks().named("test", org.gradle.api.tasks.testing.Test.class).get();
  }

  private ProfileTest copyOfTest() {
    ProfileTest copy = project.getTasks().register("copy", ProfileTest.class).get();
    TestCopy.copy(test(), copy);
    return copy;
  }
}
