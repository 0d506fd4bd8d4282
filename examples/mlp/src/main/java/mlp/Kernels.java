package mlp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mlp.CudaException.check;
import static mlp.CudaException.checkNvrtc;
import static org.bytedeco.cuda.global.cudart.cuLaunchKernel;
import static org.bytedeco.cuda.global.cudart.cuModuleGetFunction;
import static org.bytedeco.cuda.global.cudart.cuModuleLoadData;
import static org.bytedeco.cuda.global.nvrtc.NVRTC_SUCCESS;
import static org.bytedeco.cuda.global.nvrtc.nvrtcCompileProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcCreateProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcDestroyProgram;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetCUBIN;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetCUBINSize;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetProgramLog;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetProgramLogSize;

import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUmod_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.cuda.nvrtc._nvrtcProgram;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.javacpp.SizeTPointer;

/** Compiles kernels.cu with NVRTC, and launches its kernels on one stream. */
final class Kernels {
  private static final String SOURCE = "kernels.cu";
  private static final int BLOCK = 128;
  private static final int MAX_ARGUMENTS = 8;
  private static final PointerPointer<Pointer> NONE = null;

  private final CUstream_st stream;
  private final CUmod_st module = new CUmod_st();
  private final Map<String, CUfunc_st> functions = new HashMap<>();

  // The driver takes the address of each argument. Each has a slot of eight bytes here.
  private final LongPointer slots = new LongPointer(MAX_ARGUMENTS);
  private final LongPointer addresses = new LongPointer(MAX_ARGUMENTS);
  private final PointerPointer<Pointer> arguments = new PointerPointer<>(addresses);

  Kernels(String architecture, CUstream_st stream) {
    this.stream = stream;
    try (BytePointer cubin = compile(architecture)) {
      check(cuModuleLoadData(module, cubin));
    }
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
      addresses.put(i, slots.address() + (long) i * Long.BYTES);
    }
  }

  /** Each value is a device address, an int, or the bits of a float. */
  void launch(String name, int threads, long... values) {
    CUfunc_st function = functions.computeIfAbsent(name, this::find);
    slots.put(values, 0, values.length);
    int blocks = (threads + BLOCK - 1) / BLOCK;
    check(cuLaunchKernel(function, blocks, 1, 1, BLOCK, 1, 1, 0, stream, arguments, NONE));
  }

  private CUfunc_st find(String name) {
    CUfunc_st function = new CUfunc_st();
    check(cuModuleGetFunction(function, module, name));
    return function;
  }

  @GpuRegion("compileKernels")
  private static BytePointer compile(String architecture) {
    _nvrtcProgram program = new _nvrtcProgram();
    try (BytePointer source = new BytePointer(readSource());
        BytePointer name = new BytePointer(SOURCE);
        PointerPointer<BytePointer> options =
            new PointerPointer<>("--gpu-architecture=" + architecture);
        SizeTPointer size = new SizeTPointer(1)) {
      checkNvrtc(nvrtcCreateProgram(program, source, name, 0, NONE, NONE));
      if (nvrtcCompileProgram(program, 1, options) != NVRTC_SUCCESS) {
        checkNvrtc(nvrtcGetProgramLogSize(program, size));
        byte[] log = new byte[(int) size.get()];
        checkNvrtc(nvrtcGetProgramLog(program, log));
        throw new CudaException(new String(log, UTF_8).trim());
      }
      checkNvrtc(nvrtcGetCUBINSize(program, size));
      BytePointer cubin = new BytePointer(size.get());
      checkNvrtc(nvrtcGetCUBIN(program, cubin));
      return cubin;
    } finally {
      nvrtcDestroyProgram(program);
    }
  }

  private static String readSource() {
    try (InputStream source = Kernels.class.getResourceAsStream(SOURCE)) {
      return new String(source.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
