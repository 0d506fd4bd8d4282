package dev.gpuprof.gradle;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.gradle.api.tasks.testing.Test;
import org.gradle.api.tasks.testing.TestFilter;
import org.gradle.api.tasks.testing.TestFrameworkOptions;
import org.gradle.api.tasks.testing.junit.JUnitOptions;
import org.gradle.api.tasks.testing.junitplatform.JUnitPlatformOptions;
import org.gradle.api.tasks.testing.logging.TestLogging;
import org.gradle.api.tasks.testing.testng.TestNGOptions;

/** Makes a task run the tests that another would. A filter of its own replaces the original's. */
final class TestCopy {
  private TestCopy() {}

  static void copy(Test from, ProfileTest to) {
    ForkCopy.copy(from, to);
    to.environment().follow(from);
    to.setJvmArgs(ForkCopy.jvmArguments(from.getJvmArgs(), to.getJvmArgs()));
    to.getJavaLauncher().convention(from.getJavaLauncher());

    to.setClasspath(from.getClasspath());
    to.setTestClassesDirs(from.getTestClassesDirs());
    to.getModularity().getInferModulePath().convention(from.getModularity().getInferModulePath());
    to.setScanForTestClasses(from.isScanForTestClasses());
    copyFramework(from.getOptions(), to);
    copyFilters(from, to);

    ForkCopy.unlessSet(to.getForkEvery(), 0L, from.getForkEvery(), to::setForkEvery);
    ForkCopy.unlessSet(
        to.getMaxParallelForks(), 1, from.getMaxParallelForks(), to::setMaxParallelForks);
    ForkCopy.unlessSet(to.getFailFast(), false, from.getFailFast(), to::setFailFast);
    ForkCopy.unlessSet(
        to.getIgnoreFailures(), false, from.getIgnoreFailures(), to::setIgnoreFailures);
    copyLogging(from.getTestLogging(), to.getTestLogging());
  }

  private static void copyFramework(TestFrameworkOptions options, Test to) {
    if (!selectors(options).containsAll(selectors(to.getOptions()))) {
      return;
    }
    if (options instanceof JUnitPlatformOptions) {
      to.useJUnitPlatform(own -> own.copyFrom((JUnitPlatformOptions) options));
    } else if (options instanceof TestNGOptions) {
      to.useTestNG(own -> own.copyFrom((TestNGOptions) options));
    } else if (options instanceof JUnitOptions) {
      to.useJUnit(own -> own.copyFrom((JUnitOptions) options));
    }
  }

  /** The tags, groups or categories by which the framework picks tests. */
  private static List<String> selectors(TestFrameworkOptions options) {
    if (options instanceof JUnitPlatformOptions) {
      JUnitPlatformOptions platform = (JUnitPlatformOptions) options;
      List<String> selectors = signed(platform.getIncludeTags(), platform.getExcludeTags());
      selectors.addAll(signed(platform.getIncludeEngines(), platform.getExcludeEngines()));
      return selectors;
    }
    if (options instanceof TestNGOptions) {
      TestNGOptions testNg = (TestNGOptions) options;
      return signed(testNg.getIncludeGroups(), testNg.getExcludeGroups());
    }
    if (options instanceof JUnitOptions) {
      JUnitOptions junit = (JUnitOptions) options;
      return signed(junit.getIncludeCategories(), junit.getExcludeCategories());
    }
    return List.of();
  }

  private static List<String> signed(Set<String> included, Set<String> excluded) {
    List<String> selectors = new ArrayList<>();
    included.forEach(name -> selectors.add("+" + name));
    excluded.forEach(name -> selectors.add("-" + name));
    return selectors;
  }

  private static void copyFilters(Test from, Test to) {
    if (signed(from.getIncludes(), from.getExcludes())
        .containsAll(signed(to.getIncludes(), to.getExcludes()))) {
      to.setIncludes(from.getIncludes());
      to.setExcludes(from.getExcludes());
    }
    TestFilter original = from.getFilter();
    TestFilter own = to.getFilter();
    if (signed(original.getIncludePatterns(), original.getExcludePatterns())
        .containsAll(signed(own.getIncludePatterns(), own.getExcludePatterns()))) {
      own.setIncludePatterns(original.getIncludePatterns().toArray(new String[0]));
      own.setExcludePatterns(original.getExcludePatterns().toArray(new String[0]));
    }
    ForkCopy.unlessSet(
        own.isFailOnNoMatchingTests(),
        true,
        original.isFailOnNoMatchingTests(),
        own::setFailOnNoMatchingTests);
  }

  private static void copyLogging(TestLogging from, TestLogging to) {
    Set<Object> events = new HashSet<>(from.getEvents());
    events.addAll(to.getEvents());
    to.setEvents(events);
    to.setExceptionFormat(from.getExceptionFormat());
  }
}
