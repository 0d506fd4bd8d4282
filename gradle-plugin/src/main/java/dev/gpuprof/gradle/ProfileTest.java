package dev.gpuprof.gradle;

import java.util.concurrent.Callable;
import org.gradle.api.file.FileTree;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;
import org.gradle.api.tasks.testing.Test;

/**
 * Runs tests under the agent, with a recording for each fork. {@code profileTest} is of this type.
 */
@UntrackedTask(because = "A profile measures this run")
public abstract class ProfileTest extends Test implements ProfileTask {
  private final Profiler profiler;
  private final Environment environment;

  /** For Gradle. */
  @SuppressWarnings("this-escape")
  public ProfileTest() {
    profiler = Profiler.addTo(this, getJavaLauncher());
    environment = new Environment(this);
    dependsOn((Callable<?>) this::getTestClassesDirs);
  }

  @Override
  public ProfileSettings getGpuprof() {
    return profiler.settings();
  }

  Environment environment() {
    return environment;
  }

  /** Not an input, or Gradle would skip a task without tests, and its budgets with it. */
  @Override
  @Internal
  public FileTree getCandidateClassFiles() {
    return super.getCandidateClassFiles();
  }

  @Override
  @TaskAction
  public void executeTests() {
    if (getCandidateClassFiles().isEmpty()) {
      profiler.requireNoBudgets("there are no tests. Set the budgets on profileRun alone.");
      getLogger().lifecycle("gpuprof: there are no tests to profile");
      return;
    }
    environment.applyTo(this);
    profiler.around(super::executeTests);
  }
}
