package dev.gpuprof.gradle;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.inject.Inject;
import org.gradle.api.GradleException;
import org.gradle.api.Task;
import org.gradle.api.logging.Logger;
import org.gradle.api.logging.Logging;
import org.gradle.api.model.ObjectFactory;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.testing.Test;
import org.gradle.jvm.toolchain.JavaLauncher;
import org.gradle.process.CommandLineArgumentProvider;
import org.gradle.process.ExecOperations;
import org.gradle.process.JavaForkOptions;

/**
 * Profiles one task: gives its JVMs the agent, then names the results and checks the budgets. Not
 * for use by builds.
 */
public class Profiler implements CommandLineArgumentProvider {
  private static final Logger LOGGER = Logging.getLogger(Profiler.class);

  /** Earlier releases don't warn, and on 22 and 23 the flag would forbid other modules' access. */
  private static final int WARNS_OF_NATIVE_ACCESS = 24;

  private final ExecOperations processes;
  private final ProfileSettings settings;
  private final Provider<File> agent;
  private final Provider<JavaLauncher> launcher;
  private final boolean forks;

  // These are set while the task runs.
  private transient Command command;
  private transient Path folder;
  private transient List<String> arguments;

  /** For Gradle. */
  @Inject
  public Profiler(
      ObjectFactory objects, ExecOperations processes, Task task, Provider<JavaLauncher> launcher) {
    this.processes = processes;
    this.launcher = launcher;
    settings = objects.newInstance(ProfileSettings.class);
    agent = BundledJar.agent(task.getProject());
    forks = task instanceof Test;
  }

  static <T extends Task & JavaForkOptions> Profiler addTo(
      T task, Provider<JavaLauncher> launcher) {
    Profiler profiler = task.getProject().getObjects().newInstance(Profiler.class, task, launcher);
    task.getJvmArgumentProviders().add(profiler);
    task.doNotTrackState("A profile measures this run");
    return profiler;
  }

  ProfileSettings settings() {
    return settings;
  }

  @Override
  public Iterable<String> asArguments() {
    return arguments == null ? List.of() : arguments;
  }

  void around(Runnable program) {
    begin();
    try {
      program.run();
    } catch (RuntimeException failure) {
      // A cancelled build is not kept waiting.
      if (!Thread.currentThread().isInterrupted()) {
        RunFolder.outputsIn(folder).forEach(this::finishAfterCrash);
        printLinks();
      }
      throw failure;
    }
    end();
  }

  /** Finds mistakes in the settings before the program has spent its time. */
  void begin() {
    File jar = agent.get();
    if (jar.getPath().contains("=")) {
      throw new GradleException(
          "The JVM can't load an agent from a path with '=' in it: " + jar + ". Move the project.");
    }
    command = new Command(processes, launcher.get().getExecutablePath().getAsFile(), jar);
    List<String> options = AgentOptions.of(settings);
    command.run("options", List.of("--check=" + String.join(",", options)));
    check(List.of("--dry-run"));

    folder = RunFolder.createIn(settings.getOut().get().getAsFile().toPath());
    options.add(AgentOptions.out(folder, forks ? "fork-%p" : ""));
    arguments = new ArrayList<>(List.of("-javaagent:" + jar + "=" + String.join(",", options)));
    if (launcher.get().getMetadata().getLanguageVersion().canCompileOrRun(WARNS_OF_NATIVE_ACCESS)) {
      arguments.add("--enable-native-access=ALL-UNNAMED");
    }
  }

  void end() {
    List<Path> outputs = RunFolder.outputsIn(folder);
    if (outputs.isEmpty()) {
      requireNoBudgets("nothing was recorded in " + folder + " (any cause is printed above)");
      return;
    }
    printLinks();
    String verdicts = check(outputs);
    if (!verdicts.isEmpty()) {
      LOGGER.lifecycle("\n{}", verdicts);
    }
  }

  void requireNoBudgets(String reason) {
    if (!settings.getBudgets().arguments().isEmpty()) {
      throw new GradleException("gpuprof: the budgets could not be measured: " + reason);
    }
  }

  private String check(List<?> subjects) {
    List<Object> words = new ArrayList<>(settings.getBudgets().arguments());
    if (words.isEmpty()) {
      return "";
    }
    words.addAll(subjects);
    return command.run("check", words);
  }

  /** A JVM that was killed or crashed has left its recording, but no trace. */
  private void finishAfterCrash(Path output) {
    if (settings.getExport().getOrElse(true) && !Files.exists(output.resolve("trace.json.gz"))) {
      try {
        LOGGER.quiet("\n{}", command.run("finish", List.of(output)));
      } catch (GradleException e) {
        // The program's own failure is the one to report.
        LOGGER.warn("{}", e.getMessage());
      }
    }
  }

  private void printLinks() {
    for (Path output : RunFolder.outputsIn(folder)) {
      Path report = output.resolve("report.txt");
      LOGGER.lifecycle("See the profile at: {}", (Files.exists(report) ? report : output).toUri());
    }
  }
}
