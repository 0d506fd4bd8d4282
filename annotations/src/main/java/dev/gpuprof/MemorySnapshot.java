package dev.gpuprof;

import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** This process's memory, as it was when {@link GpuProf#memory()} was called. */
public final class MemorySnapshot {
  private final MemoryLevel allDevices;
  private final List<DeviceMemory> devices;
  private final MemoryLevel managed;
  private final MemoryLevel pinned;
  private final MemoryLevel hostTensors;
  private final List<AllocationRecord> recent;

  MemorySnapshot(Answer answer) {
    allDevices = new MemoryLevel(answer.first("allDevices"), 0);
    devices = answer.all("device", DeviceMemory::new);
    managed = new MemoryLevel(answer.first("managed"), 0);
    pinned = new MemoryLevel(answer.first("pinned"), 0);
    hostTensors = new MemoryLevel(answer.first("hostTensors"), 0);
    recent = answer.all("record", AllocationRecord::new);
  }

  /**
   * Returns the GPU memory that is allocated and not yet freed.
   *
   * @return the sum of {@link DeviceMemory#driver()} over all devices, in bytes
   */
  public long currentBytes() {
    return allDevices.currentBytes();
  }

  /**
   * Returns the highest that {@link #currentBytes()} has been, so far or since {@link
   * GpuProf#resetPeakMemory()}.
   *
   * @return the size in bytes
   */
  public long peakBytes() {
    return allDevices.peakBytes();
  }

  /**
   * Returns the figures of one GPU.
   *
   * @param ordinal its {@link GpuDevice#ordinal()}
   * @return the figures; zeros if the process has allocated nothing there, or there is no such
   *     device
   */
  public DeviceMemory device(int ordinal) {
    for (DeviceMemory device : devices) {
      if (device.ordinal() == ordinal) {
        return device;
      }
    }
    return new DeviceMemory(ordinal, new Row("device"));
  }

  /**
   * Returns the figures of each GPU that has held memory since the peaks were last reset.
   *
   * @return an unmodifiable list, in the order of the ordinals
   */
  public List<DeviceMemory> devices() {
    return devices;
  }

  /**
   * Returns the managed (unified) memory, which belongs to no one device.
   *
   * @return its level
   */
  public MemoryLevel managed() {
    return managed;
  }

  /**
   * Returns the page-locked host memory, allocated so or registered.
   *
   * @return its level
   */
  public MemoryLevel pinned() {
    return pinned;
  }

  /**
   * Returns what PyTorch's CPU tensors take: those that were made since recording last started.
   *
   * @return their level
   */
  public MemoryLevel hostTensors() {
    return hostTensors;
  }

  /**
   * Returns the last 256 allocations and frees, of every kind.
   *
   * @return an unmodifiable list, oldest first
   */
  public List<AllocationRecord> recent() {
    return recent;
  }

  /** Returns a line for each kind of memory that has been used. Its wording may change. */
  @Override
  public String toString() {
    StringJoiner lines = new StringJoiner("\n  ").add("GPU memory: " + allDevices);
    for (DeviceMemory device : devices) {
      lines.add(device.toString());
    }
    addIfUsed(lines, "Managed", managed);
    addIfUsed(lines, "Pinned host memory", pinned);
    addIfUsed(lines, "CPU tensors", hostTensors);
    return lines.toString();
  }

  private static void addIfUsed(StringJoiner lines, String name, MemoryLevel level) {
    if (level.peakBytes() > 0) {
      lines.add(name + ": " + level);
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof MemorySnapshot && fields().equals(((MemorySnapshot) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(allDevices, devices, managed, pinned, hostTensors, recent);
  }
}
