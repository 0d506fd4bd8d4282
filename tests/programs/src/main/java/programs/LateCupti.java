package programs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Usage: LateCupti LIBCUPTI FOLDER. As DJL does, it starts CUDA and only then unpacks libcupti. */
final class LateCupti {
  private LateCupti() {}

  public static void main(String[] args) throws IOException {
    Stream stream = Stream.onDevice(0);
    stream.launchIn("before", 1);
    stream.synchronize();

    Path library = Path.of(args[0]);
    Path folder = Files.createDirectories(Path.of(args[1]));
    System.load(Files.copy(library, folder.resolve(library.getFileName())).toString());
    for (int width = 2; width <= 4; width++) {
      stream.launchIn("after", width);
    }
    stream.synchronize();
  }
}
