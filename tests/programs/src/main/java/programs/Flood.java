package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/**
 * Makes events by the lines of its input, "KIND COUNT [LENGTH]", until an empty one. No name is
 * used twice, and each is padded to LENGTH. It prints "ready", and "done N" after line N.
 */
final class Flood {
  private static final List<FileInputStream> HELD = new ArrayList<>();
  private static final Random RANDOM = new Random(1);
  private static long number;

  private Flood() {}

  public static void main(String[] args) throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.out.println("ready");
    int lines = 0;
    for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
      String[] words = line.split(" ");
      Consumer<String> event = event(words[0]);
      String padding = "x".repeat(words.length > 2 ? Integer.parseInt(words[2]) : 0);
      for (int left = Integer.parseInt(words[1]); left > 0; left--) {
        event.accept(words[0] + "-" + ++number + padding);
      }
      System.out.println("done " + ++lines);
    }
  }

  private static Consumer<String> event(String kind) {
    switch (kind) {
      case "ticks":
        return name -> GpuProf.counter("tick", number);
      case "regions":
        return name -> GpuProf.region(name).close();
      case "marks":
        return GpuProf::mark;
      case "counters":
        return name -> GpuProf.counter(name, 1);
      case "spans":
        return name -> GpuProf.span(name, System.nanoTime(), System.nanoTime());
      case "arguments":
        return Flood::take;
      case "noise":
        return name -> take(new BigInteger(1000, RANDOM).toString(16));
      case "threads":
        return Flood::onThread;
      case "nested":
        return name -> GpuProf.region("nested");
      case "nvtx":
        return name -> Nvtx.end(Nvtx.start(name));
      case "launches":
        Stream stream = Stream.onDevice(0);
        return name -> stream.launchIn(name, 1);
      case "thousands":
        Stream plain = Stream.onDevice(0);
        return name -> launchBatch(plain);
      case "kernels":
        Stream own = Stream.onDevice(0);
        return name -> Modules.launchNew(own, name);
      case "restarts":
        return Flood::restart;
      case "reports":
        return name -> System.out.print(GpuProf.report());
      case "dumps":
        return name -> GpuProf.dump();
      case "descriptors":
        return name -> holdAllDescriptors();
      default:
        throw new IllegalArgumentException(kind);
    }
  }

  @GpuRegion(value = "take", args = true)
  private static void take(String text) {}

  private static void launchBatch(Stream stream) {
    for (int i = 0; i < 1000; i++) {
      stream.launch(1);
    }
    stream.synchronize();
  }

  private static void onThread(String name) {
    Thread thread = new Thread(() -> GpuProf.mark("on a thread"), name);
    thread.start();
    try {
      thread.join();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void restart(String name) {
    GpuProf.stop();
    GpuProf.start();
    try (Region region = GpuProf.region(name)) {
      GpuProf.step();
    }
  }

  private static void holdAllDescriptors() {
    try {
      while (true) {
        HELD.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException e) {
      System.out.println(e.getMessage());
    }
  }
}
