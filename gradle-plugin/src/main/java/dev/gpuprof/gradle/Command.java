package dev.gpuprof.gradle;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.gradle.api.GradleException;
import org.gradle.process.ExecOperations;
import org.gradle.process.ExecResult;

/** The {@code gpuprof} command in the agent's jar. */
final class Command {
  private final ExecOperations processes;
  private final File java;
  private final File agent;

  Command(ExecOperations processes, File java, File agent) {
    this.processes = processes;
    this.java = java;
    this.agent = agent;
  }

  /** Returns what it printed. If it fails, that is the exception's message. */
  String run(String subcommand, List<?> arguments) {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    ExecResult result =
        processes.exec(
            spec -> {
              spec.commandLine(java, "-XX:TieredStopAtLevel=1", "-jar", agent, subcommand);
              spec.args(arguments);
              // These are meant for the program, and may start a debugger or another agent.
              spec.getEnvironment().remove("JAVA_TOOL_OPTIONS");
              spec.getEnvironment().remove("JDK_JAVA_OPTIONS");
              spec.setStandardOutput(printed);
              spec.setErrorOutput(printed);
              spec.setIgnoreExitValue(true);
            });
    String text = printed.toString(StandardCharsets.UTF_8).strip();
    int status = result.getExitValue();
    if (status != 0) {
      throw new GradleException(
          text.isEmpty() ? "gpuprof " + subcommand + " exited with " + status + "." : text);
    }
    return text;
  }
}
