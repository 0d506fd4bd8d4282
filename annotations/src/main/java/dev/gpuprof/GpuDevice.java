package dev.gpuprof;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;

/** One GPU, as it was when {@link GpuProf#devices()} was called. */
public final class GpuDevice {
  private final int ordinal;
  private final String name;
  private final String uuid;
  private final int computeMajor;
  private final int computeMinor;
  private final long totalBytes;
  private final OptionalLong freeBytes;
  private final OptionalLong usedBytes;

  GpuDevice(Row row) {
    ordinal = (int) row.number(0);
    name = row.text(1);
    uuid = row.text(2);
    computeMajor = (int) row.number(3);
    computeMinor = (int) row.number(4);
    totalBytes = row.number(5);
    freeBytes = row.optionalNumber(6);
    usedBytes = row.optionalNumber(7);
  }

  /**
   * Returns CUDA's number for the device in this process, which {@code CUDA_VISIBLE_DEVICES}
   * decides. It may differ from the index in {@code nvidia-smi}.
   *
   * @return the N of {@code cuda:N}, and of the report's devices
   */
  public int ordinal() {
    return ordinal;
  }

  /**
   * Returns the product's name.
   *
   * @return for example {@code NVIDIA H100 80GB HBM3}
   */
  public String name() {
    return name;
  }

  /**
   * Returns the identity of the device, which is the same in every process.
   *
   * @return the UUID that {@code nvidia-smi -L} prints, without {@code GPU-} or {@code MIG-}
   */
  public String uuid() {
    return uuid;
  }

  /**
   * Returns the first part of the compute capability.
   *
   * @return 8 for 8.6
   */
  public int computeMajor() {
    return computeMajor;
  }

  /**
   * Returns the second part of the compute capability.
   *
   * @return 6 for 8.6
   */
  public int computeMinor() {
    return computeMinor;
  }

  /**
   * Returns the memory that CUDA can use. {@code nvidia-smi} adds what the driver reserves.
   *
   * @return the size in bytes
   */
  public long totalBytes() {
    return totalBytes;
  }

  /**
   * Returns the memory that no process has allocated.
   *
   * @return the size in bytes; empty if NVML does not tell, for the reason in {@link
   *     GpuProf#state()}
   */
  public OptionalLong freeBytes() {
    return freeBytes;
  }

  /**
   * Returns the memory that all processes together hold, their contexts included. For this
   * process's allocations, see {@link GpuProf#memory()}.
   *
   * @return the size in bytes; empty when {@link #freeBytes()} is
   */
  public OptionalLong usedBytes() {
    return usedBytes;
  }

  /**
   * Returns the compute capability as NVIDIA writes it.
   *
   * @return for example {@code 9.0}
   */
  public String computeCapability() {
    return computeMajor + "." + computeMinor;
  }

  /** Returns one line for people. Its wording may change. */
  @Override
  public String toString() {
    return String.format(
        "GPU %s: %s, compute capability %s, %s total, %s used, %s free",
        ordinal,
        name,
        computeCapability(),
        Bytes.format(totalBytes),
        format(usedBytes),
        format(freeBytes));
  }

  private static String format(OptionalLong bytes) {
    return bytes.isPresent() ? Bytes.format(bytes.getAsLong()) : "unknown";
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof GpuDevice && fields().equals(((GpuDevice) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(
        ordinal, name, uuid, computeMajor, computeMinor, totalBytes, freeBytes, usedBytes);
  }
}
