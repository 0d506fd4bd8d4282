package dev.gpuprof.spark;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The {@code gpuprof} command of the agent's jar, which is unpacked until this is closed. */
final class BundledCommand implements AutoCloseable {
  static final int WRONG_CALL = 2;

  private static final String JAR = "gpuprof-agent.jar";
  private static final String OUTPUT = "output";
  private static final int LIMIT_SECONDS = 60;

  /** These are meant for Spark, and may start a debugger or another agent. */
  private static final List<String> JVM_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  private final Path folder;

  /** How a run ended, and what it printed. */
  static final class Outcome {
    final int status;
    final String printed;

    private Outcome(int status, String printed) {
      this.status = status;
      this.printed = printed;
    }

    String cause() {
      String last = printed.strip().lines().reduce((earlier, later) -> later).orElse("");
      return last.isEmpty() ? "exit code " + status : last.replaceFirst("^gpuprof: ", "");
    }
  }

  BundledCommand() throws IOException {
    folder = Files.createTempDirectory("gpuprof-command-");
    // An executor may be told to end while it is still starting.
    for (String name : List.of("", JAR, OUTPUT)) {
      folder.resolve(name).toFile().deleteOnExit();
    }
    try (InputStream jar = BundledCommand.class.getResourceAsStream(JAR)) {
      Files.copy(jar, folder.resolve(JAR));
    } catch (IOException | RuntimeException e) {
      close();
      throw e;
    }
  }

  Outcome run(String... arguments) throws IOException, InterruptedException, Refusal {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(List.of("-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    // So that it unpacks the native parts where this JVM will look for them.
    for (String property : List.of("java.io.tmpdir", "user.home")) {
      words.add("-D" + property + "=" + System.getProperty(property));
    }
    words.addAll(List.of("-jar", folder.resolve(JAR).toString()));
    words.addAll(List.of(arguments));

    Path output = folder.resolve(OUTPUT);
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().keySet().removeAll(JVM_VARIABLES);
    Process child = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    try {
      if (!child.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS)) {
        throw new Refusal("`gpuprof " + arguments[0] + "` took over " + LIMIT_SECONDS + " s");
      }
    } finally {
      if (child.isAlive()) {
        child.descendants().forEach(ProcessHandle::destroyForcibly);
      }
      child.destroyForcibly();
    }
    String printed = new String(Files.readAllBytes(output), StandardCharsets.UTF_8);
    return new Outcome(child.exitValue(), printed);
  }

  @Override
  public void close() {
    LocalFolder.delete(folder);
  }
}
