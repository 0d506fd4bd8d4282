package digits;

import dev.gpuprof.GpuProf;
import java.util.Locale;
import org.bytedeco.pytorch.Device;
import org.bytedeco.pytorch.global.torch;

/** Trains a convolutional network to read noisy digits, with PyTorch through JavaCPP. */
public final class Main {
  private static final String USAGE = "usage: java -jar javacpp-training.jar [--steps N] [--leak]";

  private Main() {}

  public static void main(String[] args) {
    int steps = 150;
    boolean leak = false;
    for (int i = 0; i < args.length; i++) {
      if (args[i].equals("--leak")) {
        leak = true;
      } else if (args[i].equals("--steps")
          && i + 1 < args.length
          && args[i + 1].matches("[1-9]\\d{0,8}")) {
        steps = Integer.parseInt(args[++i]);
      } else {
        System.err.println("Cannot use '" + args[i] + "' like this; " + USAGE);
        System.exit(2);
      }
    }

    boolean cuda = torch.cuda_is_available();
    System.out.println("Training on the " + (cuda ? "GPU" : "CPU"));
    torch.manual_seed(42);
    Trainer trainer = new Trainer(new Device(cuda ? "cuda" : "cpu"), leak);
    for (int step = 1; step <= steps; step++) {
      float loss = trainer.trainStep();
      GpuProf.counter("loss x 1000", Math.round(loss * 1000));
      if (step == 1 || step % 50 == 0 || step == steps) {
        System.out.printf(Locale.ROOT, "step %4d  loss %.4f%n", step, loss);
      }
    }
    System.out.printf(Locale.ROOT, "It reads %.1f%% of new digits%n", 100 * trainer.evaluate());
  }
}
