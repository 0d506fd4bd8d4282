package dev.gpuprof.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs the bundled {@code gpuprof} command on this process's standard streams. */
final class Command {
  private Command() {}

  static int run(String[] args) throws IOException, InterruptedException, SetupException {
    List<String> words = new ArrayList<>();
    words.add(NativeCache.forThisUser(new Bundle()).unpack().resolve(Bundle.COMMAND).toString());
    words.addAll(Arrays.asList(args));
    Process process = new ProcessBuilder(words).inheritIO().start();
    // A signal that is sent to the JVM alone must not leave the command running.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread("gpuprof-command") {
              @Override
              public void run() {
                process.destroy();
              }
            });
    return process.waitFor();
  }
}
