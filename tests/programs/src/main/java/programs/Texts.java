package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;

/**
 * Usage: Texts TEXT:BYTES... Each text names a thread, a region, a mark, a counter and a span, and
 * is an argument. Its bytes name a kernel and a native thread. Both are in Base64, the text as
 * UTF-16. At the end it prints "ready" and waits for a line.
 */
final class Texts {
  private Texts() {}

  private static native void launch(long device, byte[] name, boolean onNativeThread);

  public static void main(String[] args) throws IOException, InterruptedException {
    long device = Driver.openDevice(0);
    for (String pair : args) {
      String[] halves = pair.split(":", -1);
      // Decoding as UTF_16BE would replace half of a surrogate pair.
      String text =
          ByteBuffer.wrap(Base64.getDecoder().decode(halves[0])).asCharBuffer().toString();
      byte[] bytes = Base64.getDecoder().decode(halves[1]);
      Thread thread = new Thread(() -> renamedByTheTest(device, text, bytes), text);
      thread.start();
      thread.join();
      launch(device, bytes, true);
    }
    System.out.println("ready");
    System.in.read();
  }

  @GpuRegion(value = "step", step = true, args = true)
  private static void renamedByTheTest(long device, String text, byte[] bytes) {
    try (Region region = GpuProf.region(text)) {
      long start = System.nanoTime();
      GpuProf.mark(text);
      GpuProf.counter(text, 1);
      Driver.allocateDevice(device, 1 << 20);
      launch(device, bytes, false);
      Tasks.sleep(30);
      GpuProf.span(text, start, System.nanoTime());
    }
  }
}
