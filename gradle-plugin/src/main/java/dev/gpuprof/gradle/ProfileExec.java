package dev.gpuprof.gradle;

import java.io.File;
import java.util.Set;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;

/** Runs a program under the agent. {@code profileRun} is of this type. */
@UntrackedTask(because = "A profile measures this run")
public abstract class ProfileExec extends JavaExec implements ProfileTask {
  private final Profiler profiler;
  private final Environment environment;

  /** For Gradle. */
  @SuppressWarnings("this-escape")
  public ProfileExec() {
    profiler = Profiler.addTo(this, getJavaLauncher());
    environment = new Environment(this);
  }

  @Override
  public ProfileSettings getGpuprof() {
    return profiler.settings();
  }

  Environment environment() {
    return environment;
  }

  @Override
  @TaskAction
  public void exec() {
    if (!getMainClass().isPresent() && !getMainModule().isPresent() && !runsOneJar()) {
      throw new InvalidUserDataException(
          "gpuprof: there is no main class to run. Apply the 'application' plugin and set"
              + " application { mainClass = \"com.acme.Main\" }, or use profileTest.");
    }
    environment.applyTo(this);
    profiler.around(super::exec);
  }

  private boolean runsOneJar() {
    Set<File> files = getClasspath().getFiles();
    return files.size() == 1 && files.iterator().next().isFile();
  }
}
