package mlp;

import dev.gpuprof.GpuRegion;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Trains a perceptron of three layers. The next batch is uploaded while this one is in use. */
final class Trainer<A> {
  private static final int BATCH = 128;
  private static final int[] WIDTHS = {Dataset.FEATURES, 256, 128, Dataset.CLASSES};
  private static final float LEARNING_RATE = 0.05f;

  private final Backend<A> backend;
  private final Dataset data;
  private final List<Layer<A>> layers = new ArrayList<>();
  private final A meanLoss;
  private Batch current;
  private Batch next;

  private final class Batch {
    final float[] hostFeatures = new float[BATCH * Dataset.FEATURES];
    final float[] hostLabels = new float[BATCH];
    final A features = backend.allocate(hostFeatures.length);
    final A labels = backend.allocate(hostLabels.length);
  }

  @GpuRegion("buildNetwork")
  Trainer(Backend<A> backend, Dataset data, Random random) {
    this.backend = backend;
    this.data = data;
    for (int i = 1; i < WIDTHS.length; i++) {
      boolean hidden = i < WIDTHS.length - 1;
      layers.add(new Layer<>(backend, WIDTHS[i - 1], WIDTHS[i], BATCH, hidden, random));
    }
    meanLoss = backend.allocate(1);
    current = new Batch();
    next = new Batch();
    loadBatch(current);
  }

  @GpuRegion(step = true, args = true)
  float trainStep(int step) {
    backend.awaitUploads();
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
    backend.upload(batch.hostFeatures, batch.features);
    backend.upload(batch.hostLabels, batch.labels);
  }

  @GpuRegion("forward")
  private void forward() {
    for (int i = 0; i < layers.size(); i++) {
      layers.get(i).forward(inputOf(i));
    }
  }

  @GpuRegion("loss")
  private void loss() {
    Layer<A> last = layers.get(layers.size() - 1);
    backend.softmaxCrossEntropy(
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
    for (Layer<A> layer : layers) {
      layer.update(LEARNING_RATE);
    }
  }

  @GpuRegion("readLoss")
  private float readLoss() {
    return backend.read(meanLoss);
  }

  private A inputOf(int layer) {
    return layer == 0 ? current.features : layers.get(layer - 1).output;
  }
}
