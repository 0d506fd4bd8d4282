package programs;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.function.Consumer;

/** Starts CUDA at the first line of its input, and launches on two threads until the input ends. */
final class Endless {
  private Endless() {}

  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("waiting");
    if (input.readLine() != null) {
      keepLaunching("a launcher with regions", stream -> stream.launchIn("work", 1));
      keepLaunching("a launcher without regions", stream -> stream.launch(2));
      System.out.println("launching");
      input.readLine();
    }
  }

  private static void keepLaunching(String name, Consumer<Stream> launch) {
    Stream stream = Stream.onDevice(0);
    Runnable work =
        () -> {
          while (true) {
            launch.accept(stream);
            Tasks.sleep(2);
          }
        };
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
  }
}
