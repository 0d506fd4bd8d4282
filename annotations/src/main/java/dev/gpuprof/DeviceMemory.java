package dev.gpuprof;

import java.util.Arrays;
import java.util.List;

/**
 * This process's memory on one GPU. The three levels lie inside one another, so do not add them:
 * tensors are in PyTorch's cache, which comes from the driver.
 */
public final class DeviceMemory {
  private final int ordinal;
  private final MemoryLevel driver;
  private final MemoryLevel torchAllocated;
  private final MemoryLevel torchReserved;

  DeviceMemory(Row row) {
    this((int) row.number(0), row);
  }

  DeviceMemory(int ordinal, Row row) {
    this.ordinal = ordinal;
    driver = new MemoryLevel(row, 1);
    torchAllocated = new MemoryLevel(row, 3);
    torchReserved = new MemoryLevel(row, 5);
  }

  /**
   * Returns which device this is.
   *
   * @return its {@link GpuDevice#ordinal()}
   */
  public int ordinal() {
    return ordinal;
  }

  /**
   * Returns what the program and its libraries have asked the driver for. The context's own memory,
   * and the driver's rounding, are not in it.
   *
   * @return the level of plain, async, pool and virtual allocations
   */
  public MemoryLevel driver() {
    return driver;
  }

  /**
   * Returns what PyTorch's tensors take.
   *
   * @return the level of {@code torch.cuda.memory_allocated()}; zeros without PyTorch
   */
  public MemoryLevel torchAllocated() {
    return torchAllocated;
  }

  /**
   * Returns what PyTorch's cache holds, in tensors or free.
   *
   * @return the level of {@code torch.cuda.memory_reserved()}; zeros without PyTorch
   */
  public MemoryLevel torchReserved() {
    return torchReserved;
  }

  /** Returns one line for people. Its wording may change. */
  @Override
  public String toString() {
    String text = "GPU " + ordinal + ": " + driver;
    if (torchAllocated.peakBytes() == 0 && torchReserved.peakBytes() == 0) {
      return text;
    }
    return text + "; PyTorch: allocated " + torchAllocated + ", reserved " + torchReserved;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof DeviceMemory && fields().equals(((DeviceMemory) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(ordinal, driver, torchAllocated, torchReserved);
  }
}
