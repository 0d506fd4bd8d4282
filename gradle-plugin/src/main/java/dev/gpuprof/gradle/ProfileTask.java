package dev.gpuprof.gradle;

import java.util.List;
import org.gradle.api.Action;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.Task;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.options.Option;

/** What the tasks that profile share: their own settings, and their command-line options. */
public interface ProfileTask extends Task {
  /** This task's settings, which start as the project's. */
  @Internal
  ProfileSettings getGpuprof();

  /** Configures {@link #getGpuprof}. */
  default void gpuprof(Action<? super ProfileSettings> configure) {
    configure.execute(getGpuprof());
  }

  /** For the command line. */
  @Option(option = "out", description = "The folder in which the run gets a new folder.")
  default void outOption(String folder) {
    getGpuprof().getOut().set(getProject().file(folder));
  }

  /** For the command line. */
  @Option(option = "include", description = "Makes regions of these methods: com.acme.Model#run.")
  default void includeOption(List<String> patterns) {
    getGpuprof().getInclude().addAll(patterns);
  }

  /** For the command line. */
  @Option(option = "exclude", description = "Makes no regions of these methods.")
  default void excludeOption(List<String> patterns) {
    getGpuprof().getExclude().addAll(patterns);
  }

  /** For the command line. */
  @Option(option = "gpu", description = "Records the GPU's work, as by default.")
  default void gpuOption(boolean gpu) {
    getGpuprof().getGpu().set(gpu);
  }

  /** For the command line. */
  @Option(option = "memory", description = "How to record memory: on, off or stacks.")
  default void memoryOption(String memory) {
    getGpuprof().getMemory().set(memory);
  }

  /** For the command line. */
  @Option(option = "budgets", description = "Checks the budgets, as by default.")
  default void budgetsOption(boolean check) {
    getGpuprof().getBudgets().getEnabled().set(check);
  }

  /** For the command line. */
  @Option(option = "options", description = "Any of the agent's options: start=manual,ops=off.")
  default void optionsOption(List<String> options) {
    for (String text : options) {
      if (text.matches("(?is)(.*,)?\\s*out\\s*=.*")) {
        throw new InvalidUserDataException("gpuprof: give the folder with --out, not --options");
      }
      getGpuprof().overrides().add(text);
    }
  }
}
