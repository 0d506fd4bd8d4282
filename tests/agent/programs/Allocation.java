import com.sun.management.ThreadMXBean;
import dev.gpuprof.GpuRegion;
import java.lang.management.ManagementFactory;

public class Allocation {
  @GpuRegion(args = true)
  static int work(int count, double rate, char mode, String label, float[] data) {
    return count;
  }

  public static void main(String[] args) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long thread = Thread.currentThread().getId();
    float[] data = new float[4];
    long allocated = 0;
    for (int round = 0; round < 2; round++) {
      long before = threads.getThreadAllocatedBytes(thread);
      for (int i = 0; i < 5_000; i++) {
        work(1_000 + i, i, 'N', "label", data);
      }
      allocated = threads.getThreadAllocatedBytes(thread) - before;
    }
    System.out.println(allocated / 5_000 + " bytes a call");
  }
}
