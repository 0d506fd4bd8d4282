package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;

final class Regions {
  private Regions() {}

  static void in(String name, Runnable work) {
    try (Region region = GpuProf.region(name)) {
      work.run();
    }
  }
}
