package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.SourceState;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Does the steps that its arguments name. A step's own argument follows an equals sign. */
final class Detaching {
  private final Stream stream = Stream.onDevice(0);
  private final Stream other = stream.sibling();
  private final Map<String, Long> addresses = new HashMap<>();
  private long graph;

  private Detaching() {}

  public static void main(String[] args) throws IOException {
    Detaching program = new Detaching();
    for (String step : args) {
      String[] words = (step + "=").split("=", 3);
      program.take(words[0], words[1]);
    }
  }

  private void take(String step, String word) throws IOException {
    switch (step) {
      case "start":
        GpuProf.start();
        break;
      case "stop":
        GpuProf.stop();
        break;
      case "state":
        print(word, Cupti.state());
        break;
      case "settle":
        print(word, Cupti.settle(this::work));
        break;
      case "pause":
        System.out.println("paused " + word);
        System.in.read();
        break;
      case "sleep":
        Tasks.sleep(Long.parseLong(word));
        break;
      case "load":
        System.load(word);
        break;
      case "memory":
        System.out.println("memory\t" + word + "\t" + GpuProf.memory().currentBytes());
        break;
      default:
        useGpu(step, word);
    }
  }

  private void useGpu(String step, String word) {
    switch (step) {
      case "launch":
        stream.launchIn(word, 1);
        break;
      case "wait":
        stream.synchronize();
        break;
      case "wait-elsewhere":
        new Thread(stream::synchronize).start();
        break;
      case "spin":
        other.spin(Long.parseLong(word) * Stream.MILLISECOND);
        break;
      case "second-device":
        Stream.onDevice(1).launch(1);
        break;
      case "begin-capture":
        Driver.beginCapture(other.device, other.handle);
        break;
      case "add-node":
        other.launch(2);
        break;
      case "end-capture":
        graph = Driver.endCapture(other.device, other.handle);
        break;
      case "replay":
        Driver.launchGraph(other.device, other.handle, graph);
        break;
      case "allocate":
        addresses.put(word, Driver.allocateDevice(stream.device, Long.parseLong(word)));
        break;
      case "free":
        Driver.free(stream.device, addresses.remove(word));
        break;
      default:
        throw new IllegalArgumentException(step);
    }
  }

  private void work() {
    stream.launch(1);
    stream.synchronize();
    Tasks.sleep(1);
  }

  private static void print(String label, SourceState state) {
    System.out.println("state\t" + label + "\t" + state.detail());
  }
}
