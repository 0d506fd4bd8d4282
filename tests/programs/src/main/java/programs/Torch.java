package programs;

/** libtorch, through tests/libtorch. A model or a tensor is a handle, and is freed by hand. */
final class Torch {
  static {
    System.load(System.getProperty("torch.bridge"));
    useDevice(System.getProperty("torch.device"));
  }

  private Torch() {}

  private static native void useDevice(String name);

  static native void synchronize();

  static native long processCpuNanos();

  static native long load(String path, boolean training);

  static native void infer(long model, long images);

  static native long loss(long model, long images, long labels);

  static native void backward(long loss);

  static native void update(long model);

  static native long randomImages(int batch);

  static native long randomLabels(int batch);

  static native long ones(long bytes);

  static native long lossWithGradientOf(long bytes);

  static native void free(long tensor);

  static native void emptyCache();

  static native void resetPeaks();

  /** PyTorch's own figures: allocated, its peak, reserved and its peak. */
  static native long[] cacheFigures();
}
