package dev.gpuprof.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Has the agent's own parser check the options once, before any executor starts. */
final class OptionCheck {
  private OptionCheck() {}

  /** A driver that can't run the command, as on macOS, leaves the check to the executors. */
  static void run(Settings settings) throws InterruptedException, Refusal {
    String options = settings.optionsText();
    String mistake = null;
    if (!settings.agentOptions.isEmpty()) {
      try (BundledCommand command = new BundledCommand()) {
        BundledCommand.Outcome check = command.run("options", "--check", options);
        if (check.status == BundledCommand.WRONG_CALL) {
          mistake = describe(check, settings, command);
        }
      } catch (IOException | Refusal e) {
        Log.info("the executors will check the options, since the driver can't: " + Log.cause(e));
      }
    }
    if (mistake != null) {
      throw new Refusal(mistake);
    }
  }

  /** The agent knows neither the plugin's keys nor which of its own are refused here. */
  static String describe(BundledCommand.Outcome refused, Settings settings, BundledCommand command)
      throws IOException, InterruptedException, Refusal {
    List<String> valid = new ArrayList<>(Keys.OF_PLUGIN);
    String table = command.run("options", "--json").printed;
    valid.addAll(new ObjectMapper().readTree(table).findValuesAsText("key"));
    valid.removeIf(key -> Keys.whyRefused(key, false) != null);
    for (String key : settings.agentOptions.keySet()) {
      if (!Keys.isAmong(key, valid)) {
        String nearest = Keys.PREFIX + Keys.nearest(key, valid);
        return "unknown key " + Keys.PREFIX + key + "; the nearest is " + nearest;
      }
    }
    return "among the " + Keys.PREFIX + "* keys, " + refused.cause();
  }
}
