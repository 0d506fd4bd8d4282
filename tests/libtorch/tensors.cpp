// Tensors, the device, and the figures of PyTorch's cache.
#include <ATen/ops/ones.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>

#include <ctime>

#include "bridge.h"

namespace cache = c10::cuda::CUDACachingAllocator;

c10::Device device = c10::kCPU;

NATIVE(void, useDevice, jstring name) {
  guarded(env, [&] { device = c10::Device(text_of(env, name)); });
}

NATIVE(void, synchronize) {
  if (device.is_cuda()) guarded(env, c10::cuda::device_synchronize);
}

NATIVE(jlong, processCpuNanos) {
  timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec * 1000000000 + used.tv_nsec;
}

NATIVE(jlong, randomImages, jint batch) {
  return guarded(env, [&] { return handle_of(at::randn({batch, 3, 224, 224}, device)); });
}

NATIVE(jlong, randomLabels, jint batch) {
  return guarded(env, [&] {
    return handle_of(at::randint(1000, {batch}, at::device(device).dtype(at::kLong)));
  });
}

NATIVE(jlong, ones, jlong bytes) {
  return guarded(env,
                 [&] { return handle_of(at::ones({bytes}, at::device(device).dtype(at::kByte))); });
}

// One element of a wide view. The view takes no memory, but its gradient does.
NATIVE(jlong, lossWithGradientOf, jlong bytes) {
  return guarded(env, [&] {
    at::Tensor leaf = at::ones({1}, device).requires_grad_();
    return handle_of(leaf.expand({bytes / leaf.element_size()}).select(0, 0));
  });
}

NATIVE(void, backward, jlong loss) {
  guarded(env, [&] { tensor_of(loss).backward(); });
}

NATIVE(void, free, jlong tensor) { delete &tensor_of(tensor); }

NATIVE(void, emptyCache) {
  if (device.is_cuda()) guarded(env, [] { cache::emptyCache(); });
}

NATIVE(void, resetPeaks) {
  if (device.is_cuda()) guarded(env, [] { cache::resetPeakStats(device.index()); });
}

NATIVE(jlongArray, cacheFigures) {
  return guarded(env, [&] {
    c10::CachingDeviceAllocator::DeviceStats stats;
    if (device.is_cuda()) stats = cache::getDeviceStats(device.index());
    auto all = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    const auto &allocated = stats.allocated_bytes[all], &reserved = stats.reserved_bytes[all];
    jlong figures[] = {allocated.current, allocated.peak, reserved.current, reserved.peak};
    jlongArray array = env->NewLongArray(std::size(figures));
    env->SetLongArrayRegion(array, 0, std::size(figures), figures);
    return array;
  });
}
