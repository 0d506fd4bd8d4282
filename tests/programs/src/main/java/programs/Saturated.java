package programs;

import java.util.ArrayDeque;
import java.util.Queue;

/** Usage: Saturated SPIN_MS COUNT. Keeps two slow kernels queued, and prints each one's end. */
final class Saturated {
  private Saturated() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    Queue<Long> queued = new ArrayDeque<>();
    for (int ended = 0; ended < Integer.parseInt(args[1]); ) {
      stream.spin(Long.parseLong(args[0]) * Stream.MILLISECOND);
      queued.add(Driver.recordEvent(stream.device, stream.handle));
      if (queued.size() == 2) {
        Driver.synchronizeEvent(stream.device, queued.remove());
        System.out.println(++ended);
      }
    }
  }
}
