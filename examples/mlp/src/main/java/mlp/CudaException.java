package mlp;

import static org.bytedeco.cuda.global.cublas.cublasGetStatusName;
import static org.bytedeco.cuda.global.cudart.cuGetErrorName;
import static org.bytedeco.cuda.global.nvrtc.nvrtcGetErrorString;

import org.bytedeco.javacpp.BytePointer;

/** A failed call of the driver, cuBLAS or NVRTC. All three answer zero for success. */
final class CudaException extends RuntimeException {
  private static final long serialVersionUID = 1;

  CudaException(String message) {
    super(message);
  }

  static void check(int result) {
    if (result != 0) {
      BytePointer name = new BytePointer();
      throw new CudaException(
          cuGetErrorName(result, name) == 0 ? name.getString() : "CUDA error " + result);
    }
  }

  static void checkCublas(int status) {
    if (status != 0) {
      throw new CudaException(cublasGetStatusName(status).getString());
    }
  }

  static void checkNvrtc(int result) {
    if (result != 0) {
      throw new CudaException(nvrtcGetErrorString(result).getString());
    }
  }
}
