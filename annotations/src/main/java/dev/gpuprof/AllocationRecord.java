package dev.gpuprof;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/** One allocation or free, from {@link MemorySnapshot#recent()}. */
public final class AllocationRecord {
  /** How memory was allocated. Later versions may add kinds. */
  public enum Kind {
    /** On a device, by {@code cudaMalloc} or its like. */
    PLAIN,
    /** On a device and in stream order, by {@code cudaMallocAsync}. */
    ASYNC,
    /** The same from a pool that the program named, by {@code cudaMallocFromPoolAsync}. */
    POOL,
    /** Physical memory for a virtual range, by {@code cuMemCreate}. */
    VIRTUAL,
    /** Unified memory, by {@code cudaMallocManaged}. */
    MANAGED,
    /** Page-locked host memory, allocated so or registered. */
    PINNED,
    /** A PyTorch tensor on a GPU. It lies inside an allocation of another kind. */
    TENSOR,
    /** A PyTorch tensor in the host's ordinary memory. */
    HOST_TENSOR,
    /** A kind that the agent knows and this jar does not. */
    OTHER;

    static Kind named(String name) {
      for (Kind kind : values()) {
        if (kind.name().equals(name)) {
          return kind;
        }
      }
      return OTHER;
    }
  }

  private final long nanoTime;
  private final boolean free;
  private final Kind kind;
  private final OptionalInt device;
  private final long address;
  private final long bytes;
  private final Optional<String> region;

  AllocationRecord(Row row) {
    nanoTime = row.number(0);
    free = row.flag(1);
    kind = Kind.named(row.text(2));
    device = row.text(3).isEmpty() ? OptionalInt.empty() : OptionalInt.of((int) row.number(3));
    address = row.number(4);
    bytes = row.number(5);
    region = row.text(6).isEmpty() ? Optional.empty() : Optional.of(row.text(6));
  }

  /**
   * Returns when it happened.
   *
   * @return the time on the clock of {@link System#nanoTime()}
   */
  public long nanoTime() {
    return nanoTime;
  }

  /**
   * Returns whether the memory was given back.
   *
   * @return true for a free, false for an allocation
   */
  public boolean isFree() {
    return free;
  }

  /**
   * Returns how the memory was allocated.
   *
   * @return its kind, which its free has too
   */
  public Kind kind() {
    return kind;
  }

  /**
   * Returns which GPU holds the memory.
   *
   * @return its {@link GpuDevice#ordinal()}; empty for managed memory and the host's
   */
  public OptionalInt device() {
    return device;
  }

  /**
   * Returns where the memory starts. With the kind, it pairs a free with its allocation.
   *
   * @return the address, or for {@link Kind#VIRTUAL} the handle
   */
  public long address() {
    return address;
  }

  /**
   * Returns the size.
   *
   * @return the bytes that were asked for, or for {@link Kind#TENSOR} those of its block
   */
  public long bytes() {
    return bytes;
  }

  /**
   * Returns the innermost region that was open at the allocation, for a free too.
   *
   * @return its name; empty outside all regions
   */
  public Optional<String> region() {
    return region;
  }

  /** Returns one line for people. Its wording may change. */
  @Override
  public String toString() {
    return String.format(
        "%s %s (%s) at 0x%x%s%s",
        free ? "freed" : "allocated",
        Bytes.format(bytes),
        kind.name().toLowerCase(Locale.ROOT).replace('_', ' '),
        address,
        device.isPresent() ? " on GPU " + device.getAsInt() : "",
        region.isPresent() ? " in " + region.get() : "");
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof AllocationRecord
        && fields().equals(((AllocationRecord) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(nanoTime, free, kind, device, address, bytes, region);
  }
}
