package digits;

import dev.gpuprof.GpuRegion;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Adam;
import org.bytedeco.pytorch.AdamOptions;
import org.bytedeco.pytorch.Device;
import org.bytedeco.pytorch.LongOptional;
import org.bytedeco.pytorch.NoGradGuard;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** The usual loop. A PointerScope frees the tensors that were made while it was open. */
@SuppressWarnings("try") // Scopes and guards work by being open; nothing refers to them.
final class Trainer {
  private static final int BATCH = 64;
  private static final int TEST_BATCH = 500;

  private final Random random = new Random(42);
  private final List<Tensor> history = new ArrayList<>();
  private final Device device;
  private final boolean leak;
  private final Network network;
  private final Adam optimizer;

  @GpuRegion("buildNetwork")
  Trainer(Device device, boolean leak) {
    this.device = device;
    this.leak = leak;
    network = new Network();
    network.to(device, false);
    optimizer = new Adam(network.parameters(), new AdamOptions(0.003));
  }

  @GpuRegion(value = "trainStep", step = true)
  float trainStep() {
    try (PointerScope scope = new PointerScope()) {
      Batch batch = loadBatch(BATCH);
      Tensor loss = forward(batch);
      backward(loss);
      update();
      if (leak) {
        // A mistake for the report to find: a tensor from each step outlives its scope.
        history.add(batch.images.clone().retainReference());
      }
      return loss.item_float();
    }
  }

  /** The share of unseen digits that the network reads correctly. */
  @GpuRegion("evaluate")
  double evaluate() {
    try (PointerScope scope = new PointerScope();
        NoGradGuard noGradients = new NoGradGuard()) {
      Batch batch = loadBatch(TEST_BATCH);
      Tensor read = network.forward(batch.images).argmax(new LongOptional(1), false);
      return read.eq(batch.labels).sum().item_double() / TEST_BATCH;
    }
  }

  @GpuRegion("loadBatch")
  private Batch loadBatch(int size) {
    return new Batch(size, random, device);
  }

  @GpuRegion("forward")
  private Tensor forward(Batch batch) {
    return torch.cross_entropy_loss(network.forward(batch.images), batch.labels);
  }

  @GpuRegion("backward")
  private void backward(Tensor loss) {
    loss.backward();
  }

  @GpuRegion("update")
  private void update() {
    optimizer.step();
    optimizer.zero_grad();
  }
}
