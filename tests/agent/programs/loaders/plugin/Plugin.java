import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

public class Plugin implements Runnable {
  interface Task {
    @GpuRegion
    void perform();
  }

  static class Job implements Task {
    @Override
    public void perform() {
      GpuProf.region("from the API").close();
    }
  }

  @GpuRegion
  @Override
  public void run() {
    new Job().perform();
    System.out.println(
        "own API: " + (GpuProf.class.getClassLoader() == getClass().getClassLoader()));
  }
}
