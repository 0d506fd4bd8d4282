package pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.bytedeco.cuda.global.cudart.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static org.bytedeco.cuda.global.cudart.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static org.bytedeco.cuda.global.cudart.CU_STREAM_NON_BLOCKING;
import static org.bytedeco.cuda.global.cudart.cuCtxSetCurrent;
import static org.bytedeco.cuda.global.cudart.cuCtxSynchronize;
import static org.bytedeco.cuda.global.cudart.cuDeviceGet;
import static org.bytedeco.cuda.global.cudart.cuDeviceGetAttribute;
import static org.bytedeco.cuda.global.cudart.cuDeviceGetName;
import static org.bytedeco.cuda.global.cudart.cuDevicePrimaryCtxRetain;
import static org.bytedeco.cuda.global.cudart.cuGetErrorName;
import static org.bytedeco.cuda.global.cudart.cuInit;
import static org.bytedeco.cuda.global.cudart.cuMemAlloc;
import static org.bytedeco.cuda.global.cudart.cuMemAllocHost;
import static org.bytedeco.cuda.global.cudart.cuMemcpyHtoD;
import static org.bytedeco.cuda.global.cudart.cuModuleGetFunction;
import static org.bytedeco.cuda.global.cudart.cuModuleLoadData;
import static org.bytedeco.cuda.global.cudart.cuStreamCreate;
import static org.bytedeco.cuda.global.nvrtc.nvrtcCompileProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcCreateProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcDestroyProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetCUBIN;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetCUBINSize;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetErrorString;

import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.bytedeco.cuda.cudart.CUctx_st;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUmod_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.nvrtc._nvrtcProgram;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.javacpp.SizeTPointer;

/**
 * The first GPU, with kernels.cu compiled for it. What it gives out lasts as long as the process.
 */
public final class Gpu {
  static final PointerPointer<Pointer> NONE = null;
  private static final String SOURCE = "kernels.cu";

  private final int device;
  private final CUctx_st context = new CUctx_st();
  private final CUmod_st module = new CUmod_st();

  @GpuRegion("openGpu")
  private Gpu(Class<?> program) {
    check(cuInit(0));
    int[] first = new int[1];
    check(cuDeviceGet(first, 0));
    device = first[0];
    check(cuDevicePrimaryCtxRetain(context, device));
    makeCurrent();

    int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    try (BytePointer cubin = compile(program, "sm_" + major + minor)) {
      check(cuModuleLoadData(module, cubin));
    }
  }

  /** Compiles the kernels.cu that lies beside {@code program}. */
  public static Gpu openOrExit(Class<?> program) {
    try {
      return new Gpu(program);
    } catch (LinkageError | IllegalStateException e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      // The loader's message starts with the long path of the binding that needed the library.
      String reason = String.valueOf(cause.getMessage()).replaceFirst("^/.*?\\.so: ", "");
      System.err.println("No GPU with CUDA 13 and NVRTC here (" + reason + ")");
      System.exit(1);
      throw e;
    }
  }

  /** Each thread must call this before it uses the GPU. */
  public void makeCurrent() {
    check(cuCtxSetCurrent(context));
  }

  public String name() {
    byte[] name = new byte[256];
    check(cuDeviceGetName(name, name.length, device));
    return new String(name, UTF_8).split("\0", 2)[0];
  }

  public Kernel kernel(String name) {
    CUfunc_st function = new CUfunc_st();
    check(cuModuleGetFunction(function, module, name));
    return new Kernel(function);
  }

  public static CUstream_st newStream() {
    CUstream_st stream = new CUstream_st();
    check(cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
    return stream;
  }

  public static long allocate(int floats) {
    long[] address = new long[1];
    check(cuMemAlloc(address, (long) floats * Float.BYTES));
    return address[0];
  }

  /** Page-locked host memory. Only from there can a copy run in the background. */
  public static FloatPointer allocatePinned(int floats) {
    Pointer memory = new Pointer();
    check(cuMemAllocHost(memory, (long) floats * Float.BYTES));
    return new FloatPointer(memory).capacity(floats);
  }

  static long copyOf(float[] values) {
    long address = allocate(values.length);
    try (FloatPointer source = new FloatPointer(values)) {
      check(cuMemcpyHtoD(address, source, (long) values.length * Float.BYTES));
      check(cuCtxSynchronize());
    }
    return address;
  }

  public static void check(int result) {
    if (result != 0) {
      BytePointer name = new BytePointer();
      throw new IllegalStateException(
          cuGetErrorName(result, name) == 0 ? name.getString() : "CUDA error " + result);
    }
  }

  private int attribute(int attribute) {
    int[] value = new int[1];
    check(cuDeviceGetAttribute(value, attribute, device));
    return value[0];
  }

  private static BytePointer compile(Class<?> owner, String architecture) {
    _nvrtcProgram program = new _nvrtcProgram();
    try (InputStream file = owner.getResourceAsStream(SOURCE);
        BytePointer source = new BytePointer(new String(file.readAllBytes(), UTF_8));
        BytePointer name = new BytePointer(SOURCE);
        PointerPointer<BytePointer> options =
            new PointerPointer<>("--gpu-architecture=" + architecture);
        SizeTPointer size = new SizeTPointer(1)) {
      checkNvrtc(nvrtcCreateProgram(program, source, name, 0, NONE, NONE));
      checkNvrtc(nvrtcCompileProgram(program, 1, options));
      checkNvrtc(nvrtcGetCUBINSize(program, size));
      BytePointer cubin = new BytePointer(size.get());
      checkNvrtc(nvrtcGetCUBIN(program, cubin));
      return cubin;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      nvrtcDestroyProgram(program);
    }
  }

  private static void checkNvrtc(int result) {
    if (result != 0) {
      throw new IllegalStateException(nvrtcGetErrorString(result).getString());
    }
  }
}
