package mlp;

import static mlp.CudaException.check;
import static org.bytedeco.cuda.global.cudart.cuMemAlloc;
import static org.bytedeco.cuda.global.cudart.cuMemAllocHost;

import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;

/** Floats in GPU memory, which last as long as the process. cuBLAS takes them as a pointer. */
final class DeviceArray extends FloatPointer {
  final long bytes;
  private FloatPointer pinned;

  DeviceArray(int length) {
    bytes = (long) length * Float.BYTES;
    long[] allocation = new long[1];
    check(cuMemAlloc(allocation, bytes));
    address = allocation[0];
  }

  /** Page-locked host memory of the same size. Only from there can a copy run in the background. */
  FloatPointer pinned() {
    if (pinned == null) {
      Pointer allocation = new Pointer();
      check(cuMemAllocHost(allocation, bytes));
      pinned = new FloatPointer(allocation);
    }
    return pinned;
  }
}
