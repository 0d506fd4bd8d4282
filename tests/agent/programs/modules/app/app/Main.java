package app;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

public class Main {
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
  public static void main(String[] args) {
    new Job().perform();
    System.out.println(Main.class.getModule() + ", " + GpuProf.class.getModule());
  }
}
