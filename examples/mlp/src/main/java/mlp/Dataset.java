package mlp;

import java.util.Random;

/** Made-up 16 by 16 images: each is the pattern of its class under heavy noise. */
final class Dataset {
  static final int FEATURES = 256;
  static final int CLASSES = 10;

  private static final int SIZE = 8192;
  private static final double PATTERN_STRENGTH = 0.25;

  private final float[][] images = new float[SIZE][FEATURES];
  private final Random random;

  Dataset(Random random) {
    this.random = random;
    double[] patterns = new double[CLASSES * FEATURES];
    for (int i = 0; i < patterns.length; i++) {
      patterns[i] = PATTERN_STRENGTH * random.nextGaussian();
    }
    for (int image = 0; image < SIZE; image++) {
      int pattern = label(image) * FEATURES;
      for (int pixel = 0; pixel < FEATURES; pixel++) {
        images[image][pixel] = (float) (patterns[pattern + pixel] + random.nextGaussian());
      }
    }
  }

  /** Fills a batch with images chosen at random. */
  void sample(float[] features, float[] labels) {
    for (int sample = 0; sample < labels.length; sample++) {
      int image = random.nextInt(SIZE);
      System.arraycopy(images[image], 0, features, sample * FEATURES, FEATURES);
      labels[sample] = label(image);
    }
  }

  private static int label(int image) {
    return image % CLASSES;
  }
}
