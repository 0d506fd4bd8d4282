package dev.gpuprof.gradle;

import javax.inject.Inject;
import org.gradle.api.Action;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.TaskProvider;

/** The project's {@code gpuprof} block: the settings of every task that profiles. */
public abstract class GpuProfExtension extends ProfileSettings {
  // Transient, so that a build's task action may refer to this block under the configuration cache.
  private final transient Project project;

  /** For Gradle. */
  @Inject
  public GpuProfExtension(Project project) {
    super(project.getObjects());
    this.project = project;
  }

  /**
   * Whether every source set gets the annotations jar, as by default. Turn it off to declare {@code
   * dev.gpuprof:gpuprof-annotations} yourself.
   */
  public abstract Property<Boolean> getAddAnnotations();

  /**
   * Adds a task that does what a {@code JavaExec} or {@code Test} task does, under the agent:
   * {@code profileTrain} for {@code train}. The original stays as it is.
   */
  public void addProfileTask(TaskProvider<? extends Task> original) {
    new ProfileTasks(project, this).add(original.getName());
  }

  /** Makes the task itself run under the agent, each time. */
  public void profile(TaskProvider<? extends JavaExec> task) {
    profile(task, settings -> {});
  }

  /** Makes the task itself run under the agent, each time, with settings of its own. */
  public void profile(
      TaskProvider<? extends JavaExec> task, Action<? super ProfileSettings> configure) {
    task.configure(exec -> new ProfileTasks(project, this).profileInPlace(exec, configure));
  }
}
