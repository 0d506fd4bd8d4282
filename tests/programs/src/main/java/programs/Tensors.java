package programs;

import static programs.Regions.in;
import static programs.Sites.at;

import dev.gpuprof.DeviceMemory;
import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.MemoryLevel;
import java.util.Arrays;

/** Uses PyTorch's cache, and prints its own figures on the way. The argument names the scenario. */
final class Tensors {
  private static final long MIB = 1 << 20;
  private static final long MORE_THAN_ANY_GPU = 1L << 40;

  private Tensors() {}

  public static void main(String[] args) throws Exception {
    Tensors.class.getDeclaredMethod(args[0]).invoke(null);
    checkpoint("end");
  }

  static void train() throws InterruptedException {
    Classifier trainer = new Classifier(4, true);
    checkpoint("loaded");
    for (int i = 0; i < 10; i++) {
      trainer.step();
    }
    checkpoint("trained");
    long loss = trainer.forward();
    checkpoint("forward");
    trainer.backward(loss);
    checkpoint("backward");
    Torch.emptyCache();
    checkpoint("emptied");
    Torch.resetPeaks();
    GpuProf.resetPeakMemory();
    checkpoint("reset");
    in("small", () -> Torch.free(Torch.ones(100 * MIB + 1)));
  }

  /** The cache grows once, for a tensor that is freed. All that leak then fit into that space. */
  static void leak() {
    in("warm-up", () -> Torch.free(Torch.ones(at("growth", 1024 * MIB))));
    for (int i = 0; i < 200; i++) {
      step();
    }
  }

  @GpuRegion(value = "step", step = true)
  private static void step() {
    long scratch = Torch.ones(at("scratch", 6 * MIB));
    Torch.ones(at("leak", 2 * MIB));
    Torch.free(scratch);
  }

  static void exhaust() {
    in("small", () -> Torch.ones(at("small", 20 * MIB)));
    in("large", () -> Torch.ones(at("large", 600 * MIB)));
    fails("greedy", () -> Torch.ones(at("greedy", MORE_THAN_ANY_GPU)));
    long loss = Torch.lossWithGradientOf(2 * MORE_THAN_ANY_GPU);
    fails("backward", () -> Torch.backward(at("backward", loss)));
  }

  private static void fails(String region, Runnable work) {
    try {
      in(region, work);
    } catch (IllegalStateException e) {
      System.out.printf("failed\t%s\t%s%n", region, e.getMessage().lines().findFirst().orElse(""));
    }
  }

  private static void checkpoint(String name) throws InterruptedException {
    Torch.synchronize();
    // PyTorch's backward thread may drop its last tensors after backward() has returned.
    Thread.sleep(100);
    System.out.printf("torch\t%s\t%s%n", name, Arrays.toString(Torch.cacheFigures()));

    DeviceMemory device = GpuProf.memory().device(0);
    System.out.printf(
        "gpuprof\t%s\t[%s, %s]%n",
        name, both(device.torchAllocated()), both(device.torchReserved()));
    System.out.printf("driver\t%s\t%d%n", name, device.driver().currentBytes());
  }

  private static String both(MemoryLevel level) {
    return level.currentBytes() + ", " + level.peakBytes();
  }
}
