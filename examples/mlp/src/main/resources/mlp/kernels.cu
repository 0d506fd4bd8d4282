// Matrices are column-major, with one sample in each column.

__device__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void add_bias(float *values, const float *bias, int rows, int count,
                                    int relu) {
  int i = threadNumber();
  if (i >= count) return;
  float sum = values[i] + bias[i % rows];
  values[i] = relu ? fmaxf(sum, 0.0f) : sum;
}

extern "C" __global__ void relu_backward(float *gradient, const float *output, int count) {
  int i = threadNumber();
  if (i < count && output[i] <= 0.0f) gradient[i] = 0.0f;
}

extern "C" __global__ void softmax_cross_entropy(const float *logits, const float *labels,
                                                 float *gradient, float *loss, int classes,
                                                 int samples) {
  int sample = threadNumber();
  if (sample >= samples) return;
  logits += sample * classes;
  gradient += sample * classes;
  int label = (int)labels[sample];

  float largest = logits[0];
  for (int c = 1; c < classes; c++) largest = fmaxf(largest, logits[c]);
  float total = 0.0f;
  for (int c = 0; c < classes; c++) total += expf(logits[c] - largest);
  for (int c = 0; c < classes; c++) {
    gradient[c] = (expf(logits[c] - largest) / total - (c == label)) / samples;
  }
  atomicAdd(loss, (logf(total) + largest - logits[label]) / samples);
}

extern "C" __global__ void sum_columns(const float *matrix, float *sums, int rows, int columns) {
  int row = threadNumber();
  if (row >= rows) return;
  float sum = 0.0f;
  for (int column = 0; column < columns; column++) sum += matrix[column * rows + row];
  sums[row] = sum;
}

extern "C" __global__ void sgd_update(float *values, const float *gradient, float rate, int count) {
  int i = threadNumber();
  if (i < count) values[i] -= rate * gradient[i];
}
