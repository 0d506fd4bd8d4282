package dev.gpuprof.gradle;

import java.io.File;
import java.util.List;
import org.gradle.api.GradleException;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.file.FileCollection;
import org.gradle.api.plugins.JavaBasePlugin;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.util.GradleVersion;

/**
 * Adds the annotations, the {@code gpuprof} extension, {@code profileRun} and {@code profileTest}.
 */
public class GpuProfPlugin implements Plugin<Project> {
  private static final String OLDEST_GRADLE = "8.9";

  @Override
  public void apply(Project project) {
    if (GradleVersion.current().compareTo(GradleVersion.version(OLDEST_GRADLE)) < 0) {
      throw new GradleException("The gpuprof plugin needs Gradle " + OLDEST_GRADLE + " or later.");
    }
    GpuProfExtension extension =
        project.getExtensions().create("gpuprof", GpuProfExtension.class, project);
    extension.getOut().convention(project.getLayout().getBuildDirectory().dir("gpuprof"));
    extension.getAddAnnotations().convention(true);
    ProfileTasks tasks = new ProfileTasks(project, extension);
    tasks.connectAll();

    project.getPlugins().withType(JavaBasePlugin.class, java -> addAnnotations(project, extension));
    project.getPluginManager().withPlugin("java", java -> tasks.addTest("test"));
    addProfileRun(project, tasks);
  }

  /** As a file, which needs no repository and stays out of what the project publishes. */
  private static void addAnnotations(Project project, GpuProfExtension extension) {
    Provider<File> jar = BundledJar.annotations(project);
    FileCollection files =
        project.files(extension.getAddAnnotations().map(add -> add ? jar : List.of()));
    project
        .getExtensions()
        .getByType(SourceSetContainer.class)
        .configureEach(
            sources ->
                project.getDependencies().add(sources.getImplementationConfigurationName(), files));
  }

  /**
   * A build of one project always has the task, if only to say what is missing. In a larger one,
   * {@code gradle profileRun} must pass over the libraries, as {@code gradle run} does.
   */
  private static void addProfileRun(Project project, ProfileTasks tasks) {
    if (project.getPath().equals(":") && project.getChildProjects().isEmpty()) {
      tasks.addExec("run");
      return;
    }
    project.getPluginManager().withPlugin("application", application -> tasks.addExec("run"));
    project.afterEvaluate(
        evaluated -> {
          if (tasks.hasExec("run")) {
            tasks.addExec("run");
          }
        });
  }
}
