package dev.gpuprof.gradle;

import org.gradle.api.provider.Property;

/** The limits of one region, with the regions inside it. A time needs its unit: {@code "20ms"}. */
public interface RegionBudget {
  /** The GPU time of all its calls. */
  Property<String> getGpuTime();

  /** The GPU time of its average call. */
  Property<String> getGpuTimePerCall();

  // Not Long, to which early Gradle 8 does not convert a Groovy literal.

  /** The kernel launches of all its calls. */
  Property<Number> getLaunches();

  /** The kernel launches of its average call. */
  Property<Number> getLaunchesPerCall();
}
