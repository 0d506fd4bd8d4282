package dev.gpuprof.agent.jmx;

/** One GPU at one moment. A figure that NVML does not have is -1. */
public final class GpuFigures {
  static final long UNKNOWN = -1;

  private final String[] row;

  GpuFigures(String[] row) {
    this.row = row;
  }

  public int getOrdinal() {
    return Integer.parseInt(row[1]);
  }

  public String getName() {
    return row[2];
  }

  public String getUuid() {
    return row[3];
  }

  public long getTotalBytes() {
    return number(4);
  }

  /** By all processes. */
  public long getUsedBytes() {
    return number(5);
  }

  public long getFreeBytes() {
    return number(6);
  }

  /** The share of NVML's last period in which a kernel ran. */
  public long getBusyPercent() {
    return number(7);
  }

  public double getPowerWatts() {
    return row[8].isEmpty() ? UNKNOWN : Double.parseDouble(row[8]);
  }

  public long getTemperatureCelsius() {
    return number(9);
  }

  public long getClockMhz() {
    return number(10);
  }

  /** From the driver by this process, as far as the recorder has seen. */
  public long getAllocatedBytes() {
    return number(11);
  }

  public long getPeakAllocatedBytes() {
    return number(12);
  }

  /** What PyTorch calls allocated. */
  public long getTensorBytes() {
    return number(13);
  }

  /** What PyTorch's cache holds. */
  public long getReservedBytes() {
    return number(14);
  }

  private long number(int field) {
    return row[field].isEmpty() ? UNKNOWN : Long.parseUnsignedLong(row[field]);
  }
}
