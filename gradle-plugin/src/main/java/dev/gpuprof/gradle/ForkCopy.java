package dev.gpuprof.gradle;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.gradle.api.Task;
import org.gradle.process.CommandLineArgumentProvider;
import org.gradle.process.JavaForkOptions;

/**
 * Copies how a task starts its JVM. The copy may have settings already: those meant for it alone,
 * which win, and those that {@code configureEach} gave to both tasks, which must not be doubled.
 */
final class ForkCopy {
  private ForkCopy() {}

  /** All but the JVM arguments and the environment. */
  static <T extends Task & JavaForkOptions> void copy(T from, T to) {
    to.dependsOn((Callable<?>) () -> from.getTaskDependencies().getDependencies(from));
    to.mustRunAfter(from.getMustRunAfter());
    to.shouldRunAfter(from.getShouldRunAfter());

    from.getSystemProperties().forEach(to.getSystemProperties()::putIfAbsent);
    addProviders(from.getJvmArgumentProviders(), to.getJvmArgumentProviders());
    to.setBootstrapClasspath(to.getBootstrapClasspath().plus(from.getBootstrapClasspath()));
    unlessSet(to.getMinHeapSize(), null, from.getMinHeapSize(), to::setMinHeapSize);
    unlessSet(to.getMaxHeapSize(), null, from.getMaxHeapSize(), to::setMaxHeapSize);
    unlessSet(
        to.getWorkingDir(),
        to.getProject().getProjectDir(),
        from.getWorkingDir(),
        to::setWorkingDir);
    to.setDefaultCharacterEncoding(from.getDefaultCharacterEncoding());
    to.setEnableAssertions(from.getEnableAssertions());
  }

  static <V> void unlessSet(V own, V initial, V original, Consumer<V> setter) {
    if (Objects.equals(own, initial) && !Objects.equals(original, initial)) {
      setter.accept(original);
    }
  }

  /** A plugin such as JaCoCo gives each task a provider of its own, and two would clash. */
  static void addProviders(
      List<CommandLineArgumentProvider> from, List<CommandLineArgumentProvider> to) {
    List<CommandLineArgumentProvider> missing = new ArrayList<>(from);
    for (CommandLineArgumentProvider own : to) {
      missing.stream()
          .filter(provider -> provider.getClass() == own.getClass())
          .findFirst()
          .ifPresent(missing::remove);
    }
    to.addAll(0, missing);
  }

  /** The original's, and then those of {@code own} that it lacks. */
  static List<String> jvmArguments(List<String> original, List<String> own) {
    List<List<String>> flags = flags(original);
    List<List<String>> extra = flags(own);
    extra.removeAll(flags);
    flags.addAll(extra);
    return flags.stream().flatMap(List::stream).collect(Collectors.toList());
  }

  /** Keeps a flag such as {@code --add-opens} together with its value. */
  private static List<List<String>> flags(List<String> words) {
    List<List<String>> flags = new ArrayList<>();
    for (String word : words == null ? List.<String>of() : words) {
      if (flags.isEmpty() || word.startsWith("-") || word.startsWith("@")) {
        flags.add(new ArrayList<>());
      }
      flags.get(flags.size() - 1).add(word);
    }
    return flags;
  }
}
