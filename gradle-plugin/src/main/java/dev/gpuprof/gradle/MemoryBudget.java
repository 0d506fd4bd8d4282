package dev.gpuprof.gradle;

import org.gradle.api.provider.Property;

/** The limit on each kind of memory at its peak, as a size such as {@code "2GB"}. */
public interface MemoryBudget {
  /** What the CUDA driver has allocated on the fullest GPU. */
  Property<String> getDevice();

  /** PyTorch's tensors on a GPU. */
  Property<String> getTensors();

  /** PyTorch's tensors on the host. */
  Property<String> getHostTensors();

  /** Page-locked host memory. */
  Property<String> getPinned();

  /** CUDA's managed memory. */
  Property<String> getManaged();
}
