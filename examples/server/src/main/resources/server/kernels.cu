// A quantised layer with ReLU. Integers make every answer exact, whatever the order of the sums.
extern "C" __global__ void dense(const int *weights, const int *input, int *output, int width) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
  for (int column = 0; column < width; column++) {
    sum += weights[column * width + row] * input[column];
  }
  output[row] = max(sum, 0) >> 9;
}

__device__ long long now() {
  long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

// Stands for a long pass over calibration data.
extern "C" __global__ void calibrate(long long nanoseconds) {
  for (long long start = now(); now() - start < nanoseconds;) continue;
}
