package mlp;

import java.util.Arrays;

/** The operations in plain Java, for a machine without a GPU. */
final class CpuBackend implements Backend<float[]> {
  @Override
  public String description() {
    return "the CPU";
  }

  @Override
  public float[] allocate(int length) {
    return new float[length];
  }

  @Override
  public void upload(float[] values, float[] target) {
    System.arraycopy(values, 0, target, 0, values.length);
  }

  @Override
  public void awaitUploads() {
    // They were complete when upload returned.
  }

  @Override
  public float read(float[] array) {
    return array[0];
  }

  @Override
  public void multiply(Op opA, Op opB, int m, int n, int k, float[] a, float[] b, float[] c) {
    // With one array for each column, the JIT compiler vectorises the innermost loop.
    float[][] columnsOfA = new float[k][m];
    for (int p = 0; p < k; p++) {
      for (int i = 0; i < m; i++) {
        columnsOfA[p][i] = opA == Op.PLAIN ? a[p * m + i] : a[i * k + p];
      }
    }
    float[] sum = new float[m];
    for (int j = 0; j < n; j++) {
      Arrays.fill(sum, 0);
      for (int p = 0; p < k; p++) {
        addScaled(sum, columnsOfA[p], opB == Op.PLAIN ? b[j * k + p] : b[p * n + j]);
      }
      System.arraycopy(sum, 0, c, j * m, m);
    }
  }

  @Override
  public void addBias(float[] values, float[] bias, int rows, int columns, boolean relu) {
    for (int i = 0; i < rows * columns; i++) {
      float sum = values[i] + bias[i % rows];
      values[i] = relu ? Math.max(sum, 0) : sum;
    }
  }

  @Override
  public void reluBackward(float[] gradient, float[] output, int length) {
    for (int i = 0; i < length; i++) {
      if (output[i] <= 0) {
        gradient[i] = 0;
      }
    }
  }

  @Override
  public void softmaxCrossEntropy(
      float[] logits, float[] labels, float[] gradient, float[] loss, int classes, int samples) {
    loss[0] = 0;
    for (int sample = 0; sample < samples; sample++) {
      int first = sample * classes;
      int label = first + (int) labels[sample];
      float largest = logits[first];
      for (int i = first; i < first + classes; i++) {
        largest = Math.max(largest, logits[i]);
      }
      double total = 0;
      for (int i = first; i < first + classes; i++) {
        total += Math.exp(logits[i] - largest);
      }
      for (int i = first; i < first + classes; i++) {
        gradient[i] = (float) (Math.exp(logits[i] - largest) / total - (i == label ? 1 : 0));
        gradient[i] /= samples;
      }
      loss[0] += (float) (Math.log(total) + largest - logits[label]) / samples;
    }
  }

  @Override
  public void sumColumns(float[] matrix, float[] sums, int rows, int columns) {
    Arrays.fill(sums, 0);
    for (int i = 0; i < rows * columns; i++) {
      sums[i % rows] += matrix[i];
    }
  }

  @Override
  public void descend(float[] values, float[] gradient, float rate, int length) {
    addScaled(values, gradient, -rate);
  }

  private static void addScaled(float[] sum, float[] addend, float factor) {
    for (int i = 0; i < sum.length; i++) {
      sum[i] += factor * addend[i];
    }
  }
}
