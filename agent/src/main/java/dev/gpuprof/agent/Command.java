package dev.gpuprof.agent;

import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs the bundled {@code gpuprof} command on this process's standard streams. */
final class Command {
  private Command() {}

  static int run(String[] args) throws IOException, InterruptedException, SetupException {
    for (String argument : args) {
      // Java has put this character in place of bytes that it could not decode, which are lost.
      if (argument.indexOf('\uFFFD') >= 0) {
        throw new SetupException(
            "Java cannot read the argument \""
                + argument
                + "\" in this locale. Set LC_ALL=C.UTF-8, or run the gpuprof command itself.");
      }
    }
    List<String> words = new ArrayList<>();
    words.add(NativeCache.forThisUser(new Bundle()).unpack().resolve(Bundle.COMMAND).toString());
    words.addAll(Arrays.asList(args));
    Process process = start(new ProcessBuilder(words).inheritIO());
    boolean reportsWhenEnded = args.length > 0 && args[0].equals("attach");
    // A signal that is sent to the JVM alone must not leave the command running.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread("gpuprof-command") {
              @Override
              public void run() {
                process.destroy();
                if (reportsWhenEnded) {
                  exitAs(process);
                }
              }
            });
    return process.waitFor();
  }

  private static void exitAs(Process process) {
    try {
      Runtime.getRuntime().halt(process.waitFor());
    } catch (InterruptedException e) {
      // The JVM exits with the signal's code.
    }
  }

  private static Process start(ProcessBuilder command) throws SetupException {
    // For `gpuprof record`, which would otherwise look for the jar beside itself.
    command.environment().put("GPUPROF_AGENT_JAR", ownJar().toString());
    try {
      return command.start();
    } catch (IOException e) {
      throw new SetupException(
          "the command does not start (" + e.getMessage() + "). " + Bundle.NEEDS);
    }
  }

  private static Path ownJar() {
    URL location = Command.class.getProtectionDomain().getCodeSource().getLocation();
    return Path.of(URI.create(location.toString()));
  }
}
