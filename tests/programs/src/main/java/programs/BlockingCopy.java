package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;

/** Copies with a call that returns only when the copy is done. */
final class BlockingCopy {
  private BlockingCopy() {}

  public static void main(String[] args) {
    long device = Stream.onDevice(0).device;
    long bytes = 1 << 20;
    long from = Driver.allocateDevice(device, bytes);
    try (Region region = GpuProf.region("download")) {
      Driver.downloadAndWait(device, Driver.allocatePageable(bytes), from, bytes);
    }
  }
}
