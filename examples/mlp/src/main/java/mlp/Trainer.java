package mlp;

import dev.gpuprof.GpuRegion;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Trains a perceptron of three layers. The next batch is uploaded while this one is in use. */
final class Trainer {
  private static final int BATCH = 128;
  private static final int[] WIDTHS = {Dataset.FEATURES, 256, 128, Dataset.CLASSES};
  private static final float LEARNING_RATE = 0.05f;

  private final Gpu gpu;
  private final Dataset data;
  private final List<Layer> layers = new ArrayList<>();
  private final DeviceArray meanLoss;
  private Batch current;
  private Batch next;

  private final class Batch {
    final float[] hostFeatures = new float[BATCH * Dataset.FEATURES];
    final float[] hostLabels = new float[BATCH];
    final DeviceArray features = gpu.allocate(hostFeatures.length);
    final DeviceArray labels = gpu.allocate(hostLabels.length);
  }

  @GpuRegion("buildNetwork")
  Trainer(Gpu gpu, Dataset data, Random random) {
    this.gpu = gpu;
    this.data = data;
    for (int i = 1; i < WIDTHS.length; i++) {
      boolean hidden = i < WIDTHS.length - 1;
      layers.add(new Layer(gpu, WIDTHS[i - 1], WIDTHS[i], BATCH, hidden, random));
    }
    meanLoss = gpu.allocate(1);
    current = new Batch();
    next = new Batch();
    loadBatch(current);
  }

  @GpuRegion(step = true, args = true)
  float trainStep(int step) {
    gpu.awaitUploads();
    forward();
    loss();
    backward();
    update();
    loadBatch(next);

    Batch used = current;
    current = next;
    next = used;
    return readLoss();
  }

  @GpuRegion("loadBatch")
  private void loadBatch(Batch batch) {
    data.sample(batch.hostFeatures, batch.hostLabels);
    gpu.upload(batch.hostFeatures, batch.features);
    gpu.upload(batch.hostLabels, batch.labels);
  }

  @GpuRegion("forward")
  private void forward() {
    for (int i = 0; i < layers.size(); i++) {
      layers.get(i).forward(inputOf(i));
    }
  }

  @GpuRegion("loss")
  private void loss() {
    Layer last = layers.get(layers.size() - 1);
    gpu.softmaxCrossEntropy(
        last.output, current.labels, last.outputGradient, meanLoss, Dataset.CLASSES, BATCH);
  }

  @GpuRegion("backward")
  private void backward() {
    for (int i = layers.size() - 1; i >= 0; i--) {
      layers.get(i).backward(inputOf(i), i == 0 ? null : layers.get(i - 1).outputGradient);
    }
  }

  @GpuRegion("update")
  private void update() {
    for (Layer layer : layers) {
      layer.update(LEARNING_RATE);
    }
  }

  @GpuRegion("readLoss")
  private float readLoss() {
    return gpu.read(meanLoss);
  }

  private DeviceArray inputOf(int layer) {
    return layer == 0 ? current.features : layers.get(layer - 1).output;
  }
}
