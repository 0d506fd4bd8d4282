package pipeline;

import static java.util.stream.Collectors.joining;

import dev.gpuprof.GpuProf;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** Decodes images on two threads, filters them on the GPU, and keeps statistics of the results. */
public final class Main {
  private static final int WARM_UP_BATCHES = 12;

  private Main() {}

  public static void main(String[] args) throws InterruptedException {
    int batches = 2000;
    Set<Fault> faults = EnumSet.noneOf(Fault.class);
    for (int i = 0; i < args.length; i++) {
      String word = args[i];
      if (word.equals("--batches") && i + 1 < args.length && args[i + 1].matches("[1-9]\\d{0,8}")) {
        batches = Integer.parseInt(args[++i]);
      } else {
        faults.add(fault(word));
      }
    }

    Gpu gpu = Gpu.openOrExit(Main.class);
    Metrics metrics = new Metrics(faults);
    Pipeline pipeline = new Pipeline(new Loader(faults), new Filters(gpu, faults), metrics, faults);
    metrics.startReporter();

    pipeline.run(WARM_UP_BATCHES);
    long start = System.nanoTime();
    pipeline.run(batches);
    long each = (System.nanoTime() - start) / batches;

    GpuProf.counter("ns per batch", each);
    System.out.printf(
        Locale.ROOT,
        "%d batches on %s: %.2f ms each. Median score %.3f%n",
        batches,
        gpu.name(),
        each / 1e6,
        metrics.median());
  }

  private static Fault fault(String flag) {
    for (Fault fault : Fault.values()) {
      if (fault.flag().equals(flag)) {
        return fault;
      }
    }
    String flags = Arrays.stream(Fault.values()).map(Fault::flag).collect(joining("] ["));
    System.err.println(
        "Cannot use '" + flag + "' like this; usage: pipeline [--batches N] [" + flags + "]");
    System.exit(2);
    return null;
  }
}
