package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** The tests find lines of this file by their comments. */
public final class OnJavaCpp extends Scenes {
  // Static, or a garbage collection after main has returned would free the leak.
  private static final List<Tensor> KEPT = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    new OnJavaCpp().playAll(args);
  }

  @Override
  void play(String scene) throws Exception {
    switch (scene) {
      case "fork":
        Unusual.forkingModel();
        break;
      case "hollow":
        Unusual.sparseAndMetaProducts();
        break;
      case "trickle":
        trickle();
        break;
      default:
        super.play(scene);
    }
  }

  /** Keeps 64 bytes in every tenth step, among far larger temporaries whose sizes vary. */
  private static void trickle() {
    Random random = new Random(1);
    for (int step = 0; step < STEPS; step++) {
      try (PointerScope scope = new PointerScope()) {
        for (int i = 0; i < 5; i++) {
          torch.ones(step == 0 ? FLOATS : 1 + random.nextInt(FLOATS / 2));
        }
      }
      if (step % 10 == 0) {
        KEPT.add(torch.ones(16)); // trickle
      }
      GpuProf.step();
    }
  }

  @Override
  @GpuRegion("train")
  void train() {
    try (PointerScope scope = new PointerScope()) {
      torch.manual_seed(1);
      Tensor a;
      Tensor b;
      try (Region region = GpuProf.region("inputs")) {
        a = torch.randn(SIZE, SIZE); // first input
        b = torch.randn(SIZE, SIZE);
      }
      a.requires_grad_(true);
      Tensor loss;
      try (Region region = GpuProf.region("forward")) {
        loss = torch.relu(torch.add(torch.mm(a, b), b)).sum();
      }
      try (Region region = GpuProf.region("backward")) {
        loss.backward();
      }
      float[] gradient = new float[SIZE * SIZE];
      a.grad().data_ptr_float().get(gradient);
      printResults(loss.item_float(), gradient);
    }
  }

  @Override
  void multiply(int rows, int inner, int otherInner) {
    try (PointerScope scope = new PointerScope()) {
      torch.mm(torch.ones(rows, inner), torch.ones(otherInner, rows));
    }
  }

  @Override
  @GpuRegion("leaking step")
  void leakingStep() {
    try (Tensor scratch = torch.ones(FLOATS)) { // innocent
      KEPT.add(torch.ones(FLOATS)); // leak
    }
  }

  @Override
  @GpuRegion("steady step")
  void steadyStep() {
    try (PointerScope scope = new PointerScope()) {
      torch.relu(torch.ones(FLOATS));
    }
  }

  @Override
  @GpuRegion("oversize")
  void oversize() {
    torch.ones(TOO_MANY); // oversize
  }
}
