package mlp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static mlp.CudaException.check;
import static mlp.CudaException.checkCublas;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_N;
import static org.bytedeco.cuda.global.cublas.CUBLAS_OP_T;
import static org.bytedeco.cuda.global.cublas.cublasCreate_v2;
import static org.bytedeco.cuda.global.cublas.cublasSetStream_v2;
import static org.bytedeco.cuda.global.cublas.cublasSgemm_v2;
import static org.bytedeco.cuda.global.cudart.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static org.bytedeco.cuda.global.cudart.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static org.bytedeco.cuda.global.cudart.CU_EVENT_DISABLE_TIMING;
import static org.bytedeco.cuda.global.cudart.CU_STREAM_NON_BLOCKING;
import static org.bytedeco.cuda.global.cudart.cuCtxSetCurrent;
import static org.bytedeco.cuda.global.cudart.cuDeviceGet;
import static org.bytedeco.cuda.global.cudart.cuDeviceGetAttribute;
import static org.bytedeco.cuda.global.cudart.cuDeviceGetName;
import static org.bytedeco.cuda.global.cudart.cuDevicePrimaryCtxRetain;
import static org.bytedeco.cuda.global.cudart.cuEventCreate;
import static org.bytedeco.cuda.global.cudart.cuEventRecord;
import static org.bytedeco.cuda.global.cudart.cuInit;
import static org.bytedeco.cuda.global.cudart.cuMemcpyDtoHAsync;
import static org.bytedeco.cuda.global.cudart.cuMemcpyHtoDAsync;
import static org.bytedeco.cuda.global.cudart.cuMemsetD8Async;
import static org.bytedeco.cuda.global.cudart.cuStreamCreate;
import static org.bytedeco.cuda.global.cudart.cuStreamSynchronize;
import static org.bytedeco.cuda.global.cudart.cuStreamWaitEvent;

import dev.gpuprof.GpuRegion;
import org.bytedeco.cuda.cublas.cublasContext;
import org.bytedeco.cuda.cudart.CUctx_st;
import org.bytedeco.cuda.cudart.CUevent_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.FloatPointer;

/**
 * The network's operations on the first GPU: cuBLAS and our kernels on one stream, uploads on
 * another. They may run after the call has returned.
 *
 * <p>Matrices are dense and column-major, as in BLAS, with one sample in each column.
 */
final class Gpu {
  /** Whether a matrix is used as it is stored, or transposed. */
  enum Op {
    PLAIN,
    TRANSPOSED
  }

  private final int device;
  private final CUstream_st compute;
  private final CUstream_st uploads;
  private final CUevent_st uploaded;
  private final cublasContext cublas;
  private final Kernels kernels;
  private final FloatPointer one;
  private final FloatPointer zero;

  @GpuRegion("openGpu")
  Gpu() {
    check(cuInit(0));
    int[] first = new int[1];
    check(cuDeviceGet(first, 0));
    device = first[0];
    CUctx_st context = new CUctx_st();
    check(cuDevicePrimaryCtxRetain(context, device));
    check(cuCtxSetCurrent(context));

    compute = newStream();
    uploads = newStream();
    uploaded = new CUevent_st();
    check(cuEventCreate(uploaded, CU_EVENT_DISABLE_TIMING));

    cublas = new cublasContext();
    checkCublas(cublasCreate_v2(cublas));
    checkCublas(cublasSetStream_v2(cublas, compute));
    one = new FloatPointer(new float[] {1});
    zero = new FloatPointer(new float[] {0});

    int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    kernels = new Kernels("sm_" + major + minor, compute);
  }

  String name() {
    byte[] name = new byte[256];
    check(cuDeviceGetName(name, name.length, device));
    return new String(name, UTF_8).split("\0", 2)[0];
  }

  DeviceArray allocate(int length) {
    return new DeviceArray(length);
  }

  /** Starts to fill an array, which must not be in use. Operations go on meanwhile. */
  void upload(float[] values, DeviceArray target) {
    target.pinned().put(values, 0, values.length);
    check(cuMemcpyHtoDAsync(target.address(), target.pinned(), target.bytes, uploads));
  }

  /** Makes later operations wait for the uploads started so far. */
  void awaitUploads() {
    check(cuEventRecord(uploaded, uploads));
    check(cuStreamWaitEvent(compute, uploaded, 0));
  }

  /** Waits for all operations, and returns the array's first value. */
  float read(DeviceArray array) {
    check(cuMemcpyDtoHAsync(array.pinned(), array.address(), Float.BYTES, compute));
    check(cuStreamSynchronize(compute));
    return array.pinned().get(0);
  }

  /** Sets c (m by n) to op(a) (m by k) times op(b) (k by n). */
  void multiply(Op opA, Op opB, int m, int n, int k, DeviceArray a, DeviceArray b, DeviceArray c) {
    int transA = opA == Op.PLAIN ? CUBLAS_OP_N : CUBLAS_OP_T;
    int transB = opB == Op.PLAIN ? CUBLAS_OP_N : CUBLAS_OP_T;
    // A leading dimension is the number of rows that a matrix is stored with.
    int lda = opA == Op.PLAIN ? m : k;
    int ldb = opB == Op.PLAIN ? k : n;
    checkCublas(cublasSgemm_v2(cublas, transA, transB, m, n, k, one, a, lda, b, ldb, zero, c, m));
  }

  void addBias(DeviceArray values, DeviceArray bias, int rows, int columns, boolean relu) {
    int count = rows * columns;
    kernels.launch("add_bias", count, values.address(), bias.address(), rows, count, relu ? 1 : 0);
  }

  /** Clears the gradient wherever ReLU cut the output off. */
  void reluBackward(DeviceArray gradient, DeviceArray output, int length) {
    kernels.launch("relu_backward", length, gradient.address(), output.address(), length);
  }

  /** Writes the mean loss, and its gradient with respect to the logits. */
  void softmaxCrossEntropy(
      DeviceArray logits,
      DeviceArray labels,
      DeviceArray gradient,
      DeviceArray loss,
      int classes,
      int samples) {
    check(cuMemsetD8Async(loss.address(), (byte) 0, Float.BYTES, compute));
    kernels.launch(
        "softmax_cross_entropy",
        samples,
        logits.address(),
        labels.address(),
        gradient.address(),
        loss.address(),
        classes,
        samples);
  }

  void sumColumns(DeviceArray matrix, DeviceArray sums, int rows, int columns) {
    kernels.launch("sum_columns", rows, matrix.address(), sums.address(), rows, columns);
  }

  void descend(DeviceArray values, DeviceArray gradient, float rate, int length) {
    int rateBits = Float.floatToRawIntBits(rate);
    kernels.launch("sgd_update", length, values.address(), gradient.address(), rateBits, length);
  }

  private int attribute(int attribute) {
    int[] value = new int[1];
    check(cuDeviceGetAttribute(value, attribute, device));
    return value[0];
  }

  private static CUstream_st newStream() {
    CUstream_st stream = new CUstream_st();
    check(cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
    return stream;
  }
}
