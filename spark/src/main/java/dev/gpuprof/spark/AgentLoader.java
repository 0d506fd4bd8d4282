package dev.gpuprof.spark;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** Gets the agent into this JVM. A JVM can't attach to itself, so a child process does. */
final class AgentLoader {
  private static final String FALLBACK =
      "to do without attaching, put gpuprof-agent.jar on each machine and set"
          + " spark.%s.extraJavaOptions=-javaagent:/path/to/gpuprof-agent.jar=export=off";

  private AgentLoader() {}

  static void load(Settings settings, String executor) throws InterruptedException, Refusal {
    if (Agent.isPresent()) {
      warnOfIgnoredOptions(settings);
      return;
    }
    Path folder = LocalFolder.create(settings.localDir);
    String out = Settings.pair("out", folder.toString().replace("%", "%%"));
    String options = out + "," + settings.optionsText();
    String pid = Long.toString(ProcessHandle.current().pid());
    String mistake = null;
    String cause;
    try (BundledCommand command = new BundledCommand()) {
      BundledCommand.Outcome attach = command.run("attach", pid, "--leave", "--options", options);
      // The command's advice is for someone who can restart the JVM by hand.
      cause = attach.cause().replaceFirst("; restart it .*", "");
      if (attach.status == BundledCommand.WRONG_CALL) {
        mistake = OptionCheck.describe(attach, settings, command);
      }
    } catch (IOException | Refusal e) {
      cause = Log.cause(e);
    }
    if (mistake != null) {
      throw new Refusal(mistake);
    } else if (!Agent.isPresent()) {
      String jvm = executor.equals(Settings.LOCAL_EXECUTOR) ? "driver" : "executor";
      throw new Refusal(cause + "; " + String.format(FALLBACK, jvm));
    }
  }

  private static void warnOfIgnoredOptions(Settings settings) {
    if (!settings.agentOptions.isEmpty()) {
      Log.warn(
          "the agent is in this JVM already and keeps its options, so these have no effect: "
              + settings.agentOptions.keySet().stream()
                  .map(Keys.PREFIX::concat)
                  .collect(Collectors.joining(", ")));
    }
  }
}
