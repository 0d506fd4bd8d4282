package dev.gpuprof.gradle;

import java.util.HashMap;
import java.util.Map;
import org.gradle.api.Task;
import org.gradle.api.provider.Provider;
import org.gradle.process.ProcessForkOptions;

/**
 * A task's environment as the changes that the build makes to it. A plain copy would put today's
 * variables into the configuration cache, and later runs would not see the shell's new ones.
 */
final class Environment {
  private final Map<String, Object> inherited;
  private Provider<Map<String, Object>> original;

  Environment(ProcessForkOptions fresh) {
    inherited = new HashMap<>(fresh.getEnvironment());
  }

  <T extends Task & ProcessForkOptions> void follow(T task) {
    // Not before it is needed: reading a task's environment fixes it, for that task too.
    original = task.getProject().provider(() -> new HashMap<>(task.getEnvironment()));
  }

  void applyTo(ProcessForkOptions task) {
    Map<String, Object> variables = new HashMap<>(System.getenv());
    if (original != null) {
      change(variables, original.get());
    }
    change(variables, task.getEnvironment());
    task.setEnvironment(variables);
  }

  private void change(Map<String, Object> variables, Map<String, Object> configured) {
    variables
        .keySet()
        .removeIf(name -> inherited.containsKey(name) && !configured.containsKey(name));
    configured.forEach(
        (name, value) -> {
          if (!String.valueOf(value).equals(inherited.get(name))) {
            variables.put(name, value);
          }
        });
  }
}
