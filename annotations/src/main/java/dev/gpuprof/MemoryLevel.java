package dev.gpuprof;

import java.util.Arrays;
import java.util.List;

/** How much of one kind of memory is allocated, and the most that has been. */
public final class MemoryLevel {
  private final long currentBytes;
  private final long peakBytes;

  MemoryLevel(Row row, int firstField) {
    currentBytes = row.number(firstField);
    peakBytes = row.number(firstField + 1);
  }

  /**
   * Returns what is allocated and not yet freed.
   *
   * @return the size in bytes
   */
  public long currentBytes() {
    return currentBytes;
  }

  /**
   * Returns the highest level so far, or since {@link GpuProf#resetPeakMemory()}.
   *
   * @return the size in bytes
   */
  public long peakBytes() {
    return peakBytes;
  }

  /** Returns a few words for people. Their wording may change. */
  @Override
  public String toString() {
    return Bytes.format(currentBytes) + " (peak " + Bytes.format(peakBytes) + ")";
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof MemoryLevel && fields().equals(((MemoryLevel) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(currentBytes, peakBytes);
  }
}
