package mlp;

import dev.gpuprof.GpuProf;
import java.util.Locale;
import java.util.Random;

/** Trains a small classifier with CUDA's driver API, cuBLAS and kernels of its own. */
public final class Main {
  private static final String USAGE = "usage: java -jar mlp.jar [--steps N]";

  private Main() {}

  public static void main(String[] args) {
    int steps = 200;
    for (int i = 0; i < args.length; i++) {
      if (args[i].equals("--steps")
          && i + 1 < args.length
          && args[i + 1].matches("[1-9]\\d{0,8}")) {
        steps = Integer.parseInt(args[++i]);
      } else {
        System.err.println("Cannot use '" + args[i] + "' like this; " + USAGE);
        System.exit(2);
      }
    }

    Random random = new Random(42);
    Dataset data = new Dataset(random);
    Gpu gpu = openGpu();
    System.out.println("Training on the GPU: " + gpu.name());

    Trainer trainer = new Trainer(gpu, data, random);
    for (int step = 1; step <= steps; step++) {
      float loss = trainer.trainStep(step);
      GpuProf.counter("loss x 1000", Math.round(loss * 1000));
      if (step == 1 || step % 50 == 0 || step == steps) {
        System.out.printf(Locale.ROOT, "step %4d  loss %.4f%n", step, loss);
      }
    }
  }

  private static Gpu openGpu() {
    try {
      return new Gpu();
    } catch (LinkageError | CudaException e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      // The loader's message starts with the long path of the binding that needed the library.
      String reason = String.valueOf(cause.getMessage()).replaceFirst("^/.*?\\.so: ", "");
      System.err.println("No GPU with CUDA 13, cuBLAS and NVRTC here (" + reason + ")");
      System.exit(1);
      throw e;
    }
  }
}
