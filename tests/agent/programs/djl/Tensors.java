import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.MemorySnapshot;

/** Keeps a tensor of 4 MiB and frees one of 1 MiB, and prints what the API says. */
public class Tensors {
  public static void main(String[] args) {
    try (NDManager manager = NDManager.newBaseManager()) {
      manager.zeros(new Shape(1024, 1024));
      scratch(manager);
      MemorySnapshot memory = GpuProf.memory();
      System.out.println(memory.hostTensors());
      memory.recent().forEach(System.out::println);
      System.out.println(GpuProf.state().source("torch").orElseThrow());
    }
  }

  @GpuRegion("scratch")
  static void scratch(NDManager manager) {
    NDArray array = manager.zeros(new Shape(512, 512));
    array.close();
  }
}
