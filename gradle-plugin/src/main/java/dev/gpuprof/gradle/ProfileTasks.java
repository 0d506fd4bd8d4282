package dev.gpuprof.gradle;

import java.util.Locale;
import org.gradle.api.Action;
import org.gradle.api.InvalidUserCodeException;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.Project;
import org.gradle.api.Task;
import org.gradle.api.tasks.JavaExec;
import org.gradle.api.tasks.TaskContainer;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.testing.Test;

/** Registers the tasks that profile, and connects them to the extension. */
final class ProfileTasks {
  private final Project project;
  private final TaskContainer tasks;
  private final ProfileSettings defaults;

  ProfileTasks(Project project, ProfileSettings defaults) {
    this.project = project;
    this.tasks = project.getTasks();
    this.defaults = defaults;
  }

  /** Also reaches the tasks of our types that a build registers itself. */
  void connectAll() {
    tasks.withType(ProfileExec.class).configureEach(task -> connect(task, task.getGpuprof()));
    tasks.withType(ProfileTest.class).configureEach(task -> connect(task, task.getGpuprof()));
  }

  private void connect(Task task, ProfileSettings settings) {
    settings.inherit(defaults, task.getName());
    task.setGroup("profiling");
  }

  boolean hasExec(String name) {
    return tasks.withType(JavaExec.class).getNames().contains(name);
  }

  void addExec(String original) {
    add(
        original,
        ProfileExec.class,
        task -> {
          if (hasExec(original)) {
            ExecCopy.copy(tasks.named(original, JavaExec.class).get(), task);
          }
        });
  }

  void addTest(String original) {
    add(
        original,
        ProfileTest.class,
        task -> TestCopy.copy(tasks.named(original, Test.class).get(), task));
  }

  void add(String original) {
    if (hasExec(original)) {
      addExec(original);
    } else if (tasks.withType(Test.class).getNames().contains(original)) {
      addTest(original);
    } else {
      throw new InvalidUserDataException(
          "gpuprof can't profile the task '"
              + original
              + "'. Give it a JavaExec or Test task of the same project.");
    }
  }

  private <T extends Task> void add(String original, Class<T> type, Action<T> copy) {
    String name =
        "profile" + original.substring(0, 1).toUpperCase(Locale.ROOT) + original.substring(1);
    if (tasks.withType(type).getNames().contains(name)) {
      return;
    }
    String description = "Does what '" + original + "' does, under the gpuprof agent.";
    TaskProvider<T> added = tasks.register(name, type, task -> task.setDescription(description));
    whenConfigured(() -> added.configure(copy));
  }

  /** Waits for the build script, and then for the other plugins that wait for it. */
  private void whenConfigured(Runnable action) {
    try {
      project.afterEvaluate(first -> project.afterEvaluate(second -> action.run()));
    } catch (InvalidUserCodeException alreadyEvaluated) {
      action.run();
    }
  }

  void profileInPlace(JavaExec task, Action<? super ProfileSettings> configure) {
    if (task.getJvmArgumentProviders().stream().anyMatch(Profiler.class::isInstance)) {
      throw new InvalidUserDataException(
          "The task '" + task.getName() + "' is profiled already. Remove this call of profile().");
    }
    Profiler profiler = Profiler.addTo(task, task.getJavaLauncher());
    profiler.settings().inherit(defaults, task.getName());
    configure.execute(profiler.settings());
    task.doFirst(started -> profiler.begin());
    task.doLast(ended -> profiler.end());
  }
}
