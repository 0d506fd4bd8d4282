package digits;

import java.util.Random;
import org.bytedeco.pytorch.Device;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch.ScalarType;

/** Seven-segment digits, drawn at random places on noise, so that nothing has to be downloaded. */
final class Batch {
  private static final int SIDE = 28;
  private static final int WIDTH = 10;
  private static final int HEIGHT = 18;

  /** The left, top, width and height of the segments a to g. */
  private static final int[][] SEGMENTS = {
    {0, 0, 10, 2},
    {8, 0, 2, 10},
    {8, 8, 2, 10},
    {0, 16, 10, 2},
    {0, 8, 2, 10},
    {0, 0, 2, 10},
    {0, 8, 10, 2}
  };

  private static final String[] LIT_SEGMENTS = {
    "abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"
  };

  final Tensor images;
  final Tensor labels;

  Batch(int size, Random random, Device device) {
    float[] pixels = new float[size * SIDE * SIDE];
    for (int i = 0; i < pixels.length; i++) {
      pixels[i] = random.nextFloat() - 0.5f;
    }
    long[] digits = new long[size];
    for (int i = 0; i < size; i++) {
      int digit = random.nextInt(10);
      digits[i] = digit;
      int top = i * SIDE + random.nextInt(SIDE - HEIGHT);
      draw(digit, pixels, random.nextInt(SIDE - WIDTH), top);
    }
    images = Tensor.create(pixels, size, 1, SIDE, SIDE).to(device, ScalarType.Float);
    labels = Tensor.create(digits, size).to(device, ScalarType.Long);
  }

  private static void draw(int digit, float[] pixels, int left, int top) {
    for (char name : LIT_SEGMENTS[digit].toCharArray()) {
      int[] segment = SEGMENTS[name - 'a'];
      for (int y = 0; y < segment[3]; y++) {
        for (int x = 0; x < segment[2]; x++) {
          pixels[(top + segment[1] + y) * SIDE + left + segment[0] + x] += 1;
        }
      }
    }
  }
}
