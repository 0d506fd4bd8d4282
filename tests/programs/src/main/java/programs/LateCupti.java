package programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Usage: LateCupti LIBCUPTI FOLDER region|native|pause. As DJL does, it starts CUDA and only then
 * unpacks libcupti. The last argument says what comes between that and its next three launches: a
 * region begins, a native method is used for the first time, or only a second passes.
 */
final class LateCupti {
  private LateCupti() {}

  public static void main(String[] args) throws IOException {
    Stream stream = Stream.onDevice(0);
    stream.launchIn("before", 1);
    stream.synchronize();
    Runnable launches =
        () -> {
          for (int width = 2; width <= 4; width++) {
            stream.launch(width);
          }
        };

    Path library = Path.of(args[0]);
    Path folder = Files.createDirectories(Path.of(args[1]));
    System.load(Files.copy(library, folder.resolve(library.getFileName())).toString());
    switch (args[2]) {
      case "region":
        Regions.in("after", launches);
        break;
      case "native":
        Driver.processCpuNanos();
        launches.run();
        break;
      default:
        Tasks.sleep(1000);
        launches.run();
    }
    stream.synchronize();
  }
}
