package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Does on an AMD GPU what its arguments say, and prints "done". HIP starts with the first step that
 * needs it.
 *
 * <pre>
 * device=N               goes on with a new stream and module there
 * save=FILE, load=FILE   writes the kernels' code object; goes on with the module in a file
 * unload                 unloads the module
 * region=NAME            ends the open region, and opens another
 * blocks=N, threads=N    the shape of the empty launches
 * empty=COUNT, spin=MS   launches
 * wait, sleep=MS         waits for the stream, or for the time
 * start, stop, mark=TEXT steers the recording
 * ask                    prints the devices and the state, as Questions does
 * pause=TEXT             prints the text, and waits for a line
 * exit=CODE              calls System.exit
 * </pre>
 */
final class HipSteps {
  private HipStream stream;
  private Region region;
  private int blocks = 1;
  private int threads = 1;

  private HipSteps() {}

  public static void main(String[] args) throws IOException {
    HipSteps steps = new HipSteps();
    for (String step : args) {
      String[] parts = step.split("=", 2);
      steps.take(parts[0], parts[parts.length - 1]);
    }
    steps.endRegion();
    System.out.println("done");
  }

  private void take(String step, String value) throws IOException {
    switch (step) {
      case "device":
        stream = HipStream.onDevice(Integer.parseInt(value));
        break;
      case "save":
        stream();
        Files.write(Path.of(value), Hip.compile());
        break;
      case "load":
        stream = stream().with(Hip.loadFile(value));
        break;
      case "unload":
        Hip.unload(stream().module);
        break;
      case "region":
        endRegion();
        region = GpuProf.region(value);
        break;
      case "blocks":
        blocks = Integer.parseInt(value);
        break;
      case "threads":
        threads = Integer.parseInt(value);
        break;
      case "empty":
        for (int i = Integer.parseInt(value); i > 0; i--) {
          stream().launch(blocks, threads);
        }
        break;
      case "spin":
        stream().spin(Long.parseLong(value));
        break;
      case "wait":
        stream().synchronize();
        break;
      case "sleep":
        Tasks.sleep(Long.parseLong(value));
        break;
      case "start":
        GpuProf.start();
        break;
      case "stop":
        GpuProf.stop();
        break;
      case "mark":
        GpuProf.mark(value);
        break;
      case "ask":
        Questions.idle();
        break;
      case "pause":
        System.out.println(value);
        System.in.read();
        break;
      case "exit":
        System.exit(Integer.parseInt(value));
        break;
      default:
        throw new IllegalArgumentException(step);
    }
  }

  private HipStream stream() {
    if (stream == null) {
      stream = HipStream.onDevice(0);
    }
    return stream;
  }

  private void endRegion() {
    if (region != null) {
      region.close();
    }
  }
}
