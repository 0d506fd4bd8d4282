package pipeline;

import static org.bytedeco.cuda.global.cudart.cuLaunchKernel;
import static pipeline.Gpu.check;

import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/** One function of kernels.cu. */
public final class Kernel {
  private static final int BLOCK = 128;
  private static final int MAX_ARGUMENTS = 8;

  private final CUfunc_st function;

  // The driver takes the address of each argument. Each has a slot of eight bytes here.
  private final LongPointer slots = new LongPointer(MAX_ARGUMENTS);
  private final LongPointer addresses = new LongPointer(MAX_ARGUMENTS);
  private final PointerPointer<Pointer> arguments = new PointerPointer<>(addresses);

  Kernel(CUfunc_st function) {
    this.function = function;
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
      addresses.put(i, slots.address() + (long) i * Long.BYTES);
    }
  }

  /** The threads must fill whole blocks. Each value is a device address or an int. */
  public void launch(CUstream_st stream, int threads, long... values) {
    slots.put(values, 0, values.length);
    int blocks = threads / BLOCK;
    check(cuLaunchKernel(function, blocks, 1, 1, BLOCK, 1, 1, 0, stream, arguments, Gpu.NONE));
  }
}
