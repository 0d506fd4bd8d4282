package programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Usage: LateCupti LIBCUPTI FOLDER new|old. As DJL does, it starts CUDA and only then unpacks
 * libcupti. It then launches at once through a native method that is new, or after a second through
 * one that it has used before.
 */
final class LateCupti {
  private LateCupti() {}

  public static void main(String[] args) throws IOException {
    boolean usedBefore = args[2].equals("old");
    Stream stream = Stream.onDevice(0);
    Regions.in("before", usedBefore ? () -> stream.launch(1) : () -> stream.spin(1));
    stream.synchronize();

    Path library = Path.of(args[0]);
    Path folder = Files.createDirectories(Path.of(args[1]));
    System.load(Files.copy(library, folder.resolve(library.getFileName())).toString());
    if (usedBefore) {
      Tasks.sleep(1000);
    }
    for (int width = 2; width <= 4; width++) {
      stream.launchIn("after", width);
    }
    stream.synchronize();
  }
}
