package dev.gpuprof.gradle;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.gradle.api.tasks.JavaExec;

/** Makes a task run the program that another would. */
final class ExecCopy {
  private ExecCopy() {}

  static void copy(JavaExec from, ProfileExec to) {
    ForkCopy.copy(from, to);
    to.environment().follow(from);
    List<String> own = new ArrayList<>(to.getJvmArguments().getOrElse(List.of()));
    to.getJvmArguments()
        .set(
            from.getJvmArguments()
                .orElse(List.of())
                .map(original -> ForkCopy.jvmArguments(original, own)));
    to.getJavaLauncher().convention(from.getJavaLauncher());

    to.getMainClass().convention(from.getMainClass());
    to.getMainModule().convention(from.getMainModule());
    to.getModularity().getInferModulePath().convention(from.getModularity().getInferModulePath());
    to.classpath((Callable<?>) from::getClasspath);
    // Arguments that are meant for the copy alone replace the original's.
    if (from.getArgs().containsAll(to.getArgs())) {
      to.setArgs(from.getArgs());
    }
    ForkCopy.addProviders(from.getArgumentProviders(), to.getArgumentProviders());

    ForkCopy.unlessSet(to.getStandardInput(), null, from.getStandardInput(), to::setStandardInput);
    ForkCopy.unlessSet(
        to.isIgnoreExitValue(), false, from.isIgnoreExitValue(), to::setIgnoreExitValue);
  }
}
