package programs;

import dev.gpuprof.GpuRegion;

/** ResNet-50 with one batch of random images. tests/libtorch/resnet.py is its twin in Python. */
final class Classifier {
  static final int MICRO_BATCHES = 2;

  final long model;
  final long images;
  final long labels;

  @GpuRegion("load")
  Classifier(int batch, boolean training) {
    model = Torch.load(System.getProperty("torch.model"), training);
    images = Torch.randomImages(batch);
    labels = Torch.randomLabels(batch);
  }

  @GpuRegion("inference")
  void infer() {
    Torch.infer(model, images);
  }

  @GpuRegion(value = "step", step = true)
  void step() {
    for (int i = 0; i < MICRO_BATCHES; i++) {
      backward(forward());
    }
    update();
  }

  @GpuRegion("forward")
  long forward() {
    return Torch.loss(model, images, labels);
  }

  @GpuRegion("backward")
  void backward(long loss) {
    Torch.backward(loss);
    Torch.free(loss);
  }

  @GpuRegion("optimizer")
  void update() {
    Torch.update(model);
  }
}
