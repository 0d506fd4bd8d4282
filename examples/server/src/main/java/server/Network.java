package server;

import java.util.Random;

/** The model: square layers of small integers. */
final class Network {
  static final int WIDTH = 128;
  static final int LAYERS = 4;
  private static final int SHIFT = 9;

  /** Each layer's matrix, column after column. */
  final int[][] weights = new int[LAYERS][];

  Network() {
    Random random = new Random(42);
    for (int layer = 0; layer < LAYERS; layer++) {
      weights[layer] = random.ints(WIDTH * WIDTH, -127, 128).toArray();
    }
  }

  /** What the GPU must answer. */
  int[] onCpu(int[] input) {
    int[] values = input;
    for (int[] matrix : weights) {
      int[] next = new int[WIDTH];
      for (int row = 0; row < WIDTH; row++) {
        int sum = 0;
        for (int column = 0; column < WIDTH; column++) {
          sum += matrix[column * WIDTH + row] * values[column];
        }
        next[row] = Math.max(sum, 0) >> SHIFT;
      }
      values = next;
    }
    return values;
  }
}
