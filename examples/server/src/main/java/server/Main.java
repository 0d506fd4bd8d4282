package server;

import java.io.IOException;
import pipeline.Gpu;

/** An inference server, under load from clients of its own. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Settings settings = parse(args);
    Gpu gpu = Gpu.openOrExit(Main.class);
    Network network = new Network();

    Load load;
    try (Server server = new Server(gpu, network, settings)) {
      System.out.printf(
          "Process %d serves %s on %s%n",
          ProcessHandle.current().pid(), server.address(), gpu.name());
      load = new Load(server.address(), network, settings);
      load.start();
      if (settings.isEndless()) {
        System.out.println("Under load. Press Enter to stop.");
        // A server that runs in the background has no input, and goes on until it is killed.
        if (System.in.read() >= 0) {
          load.stop();
        }
      }
      load.awaitEnd();
    }

    System.out.println(load.done() + " requests, " + load.failed() + " failed");
    System.exit(load.failed() == 0 ? 0 : 1);
  }

  private static Settings parse(String[] args) {
    try {
      return new Settings(args);
    } catch (IllegalArgumentException e) {
      System.err.println(e.getMessage() + "; usage: " + Settings.USAGE);
      System.exit(2);
      throw e;
    }
  }
}
