package dev.gpuprof.agent;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;

/** The entry point in a JVM that is running. */
public final class LateAgent {
  /** What {@code gpuprof attach} passes, before the name of its folder. */
  private static final String BY_COMMAND = "attach:";

  private LateAgent() {}

  /**
   * Other tools pass options, as for {@code -javaagent}. The command's are in a file, and so is its
   * answer, because the JVM passes on neither a long argument nor the reason for a failure.
   */
  public static void agentmain(String argument) {
    if (argument == null || !argument.startsWith(BY_COMMAND)) {
      String refusal = load(argument, null, true);
      if (!refusal.isEmpty()) {
        System.err.println("gpuprof: not recording: " + refusal);
      }
      return;
    }
    try {
      Path folder = Paths.get(argument.substring(BY_COMMAND.length()));
      byte[] options = Files.readAllBytes(folder.resolve("options"));
      boolean leave = Files.exists(folder.resolve("leave"));
      String refusal = load(new String(options, StandardCharsets.UTF_8), folder.toString(), leave);
      byte[] answer = refusal.getBytes(StandardCharsets.UTF_8);
      Files.write(folder.resolve("answer"), answer, StandardOpenOption.CREATE_NEW);
      if (!refusal.isEmpty()) {
        deleteOnExit(folder);
      }
    } catch (IOException | RuntimeException e) {
      System.err.println("gpuprof: could not answer gpuprof attach: " + Agent.describe(e));
    }
  }

  /** The jar is on the class path until then, and there is no recorder to take it away. */
  private static void deleteOnExit(Path folder) throws IOException {
    folder.toFile().deleteOnExit();
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        file.toFile().deleteOnExit();
      }
    }
  }

  /** Returns the cause and the fix, or an empty string. */
  private static String load(String options, String folder, boolean leave) {
    try {
      Startup.runLate(options, folder, leave);
      return "";
    } catch (Throwable e) {
      return Agent.describe(e);
    }
  }
}
