import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints the API's answers as a user would. With two arguments, it first moves a folder. */
public class Asking {
  public static void main(String[] args) throws Exception {
    GpuProf.region("closed é\0😀").close();
    if (args.length == 2) {
      Files.move(Path.of(args[0]), Path.of(args[1]));
    }
    GpuProf.resetPeakMemory();
    System.out.println(GpuProf.devices());
    System.out.println(GpuProf.memory());
    System.out.println(GpuProf.state());
    try (Region region = GpuProf.region("open")) {
      System.out.println("report:\n" + GpuProf.report());
    }
  }
}
