package programs;

import dev.gpuprof.GpuProf;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Loads code and launches its kernels, in the steps that its arguments give, such as {@code
 * load=a.cubin region=step launch=scale,10}. It is for the fake: a kernel's one argument is a time.
 */
final class Modules {
  private interface Step {
    void take(String value) throws IOException, InterruptedException;
  }

  private final Map<String, Step> steps = new HashMap<>();
  private final List<Stream> contexts = new ArrayList<>();
  private Stream stream;
  private long module;
  private boolean isLibrary;
  private long graph;
  private String region = "work";
  private int blocks = 1;
  private int threads = 1;
  private long nanos = Stream.MILLISECOND;

  private Modules() {
    steps.put("load", file -> loadFile(file, false));
    steps.put("library", file -> loadFile(file, true));
    steps.put("unload", none -> unload(stream.device, module, isLibrary));
    steps.put("launch", what -> launchNamed((what + ",1").split(",")));
    steps.put("region", name -> region = name);
    steps.put("blocks", count -> blocks = Integer.parseInt(count));
    steps.put("threads", count -> threads = Integer.parseInt(count));
    steps.put("millis", count -> nanos = Long.parseLong(count) * Stream.MILLISECOND);
    steps.put("device", ordinal -> add(Stream.onDevice(Integer.parseInt(ordinal))));
    steps.put("context", none -> add(Stream.inNewContext(0)));
    steps.put("use", index -> stream = contexts.get(Integer.parseInt(index)));
    steps.put("destroy", none -> Driver.destroyContext(stream.device));
    steps.put("wait", none -> stream.synchronize());
    steps.put("capture", none -> Driver.beginCapture(stream.device, stream.handle));
    steps.put("captured", none -> graph = Driver.endCapture(stream.device, stream.handle));
    steps.put("replay", none -> Driver.launchGraph(stream.device, stream.handle, graph));
    steps.put("start", none -> GpuProf.start());
    steps.put("stop", none -> GpuProf.stop());
    steps.put("report", none -> GpuProf.report());
    steps.put("sleep", millis -> Thread.sleep(Long.parseLong(millis)));
    steps.put("say", System.out::println);
  }

  private static native long load(long device, byte[] code, boolean asLibrary);

  private static native void unload(long device, long module, boolean isLibrary);

  private static native long find(long device, long module, boolean isLibrary, String kernel);

  private static native int launch(
      long device, long stream, long function, int blocks, int threads, long argument);

  public static void main(String[] args) throws IOException, InterruptedException {
    Modules program = new Modules();
    program.add(Stream.onDevice(0));
    for (String step : args) {
      String[] words = step.split("=", 2);
      program.steps.get(words[0]).take(words[words.length - 1]);
    }
  }

  /** Launches a kernel of this name, from a module of its own. */
  static void launchNew(Stream stream, String kernel) {
    byte[] code = (".entry " + kernel + "() {}\0").getBytes(StandardCharsets.UTF_8);
    long module = load(stream.device, code, false);
    launch(stream.device, stream.handle, find(stream.device, module, false, kernel), 1, 1, 0);
  }

  private void add(Stream added) {
    stream = added;
    contexts.add(added);
  }

  private void loadFile(String file, boolean asLibrary) throws IOException {
    byte[] code = Files.readAllBytes(Path.of(file));
    // PTX must end in a zero.
    module = load(stream.device, Arrays.copyOf(code, code.length + 1), asLibrary);
    isLibrary = asLibrary;
  }

  private void launchNamed(String[] kernelAndTimes) {
    long function = find(stream.device, module, isLibrary, kernelAndTimes[0]);
    for (int i = 0; i < Integer.parseInt(kernelAndTimes[1]); i++) {
      Regions.in(region, () -> launchOnce(function));
    }
  }

  private void launchOnce(long function) {
    int result = launch(stream.device, stream.handle, function, blocks, threads, nanos);
    if (result != 0) {
      System.out.println("refused " + result);
    }
  }
}
