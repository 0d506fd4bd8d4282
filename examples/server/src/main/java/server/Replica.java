package server;

import static org.bytedeco.cuda.global.cudart.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
import static org.bytedeco.cuda.global.cudart.cuGraphDestroy;
import static org.bytedeco.cuda.global.cudart.cuGraphInstantiate;
import static org.bytedeco.cuda.global.cudart.cuGraphLaunch;
import static org.bytedeco.cuda.global.cudart.cuMemcpyDtoHAsync;
import static org.bytedeco.cuda.global.cudart.cuMemcpyHtoDAsync;
import static org.bytedeco.cuda.global.cudart.cuStreamBeginCapture;
import static org.bytedeco.cuda.global.cudart.cuStreamEndCapture;
import static org.bytedeco.cuda.global.cudart.cuStreamSynchronize;
import static pipeline.Gpu.check;
import static server.Network.LAYERS;
import static server.Network.WIDTH;

import dev.gpuprof.GpuRegion;
import java.time.Duration;
import org.bytedeco.cuda.cudart.CUgraphExec_st;
import org.bytedeco.cuda.cudart.CUgraph_st;
import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.IntPointer;
import pipeline.Gpu;
import pipeline.Kernel;

/** The network on the GPU, with a stream of its own. It serves one request at a time. */
final class Replica {
  private static final long BYTES = (long) WIDTH * Integer.BYTES;

  private final CUstream_st stream = Gpu.newStream();
  private final IntPointer staging = new IntPointer(Gpu.allocatePinned(WIDTH)).capacity(WIDTH);
  private final long[] weights = new long[LAYERS];
  private final long[] activations = new long[LAYERS + 1];
  private final Kernel dense;
  private final Kernel calibrate;
  private final CUgraphExec_st graph;

  Replica(Gpu gpu, Network network, boolean useGraph) {
    dense = gpu.kernel("dense");
    calibrate = gpu.kernel("calibrate");
    activations[0] = Gpu.allocate(WIDTH);
    for (int layer = 0; layer < LAYERS; layer++) {
      activations[layer + 1] = Gpu.allocate(WIDTH);
      weights[layer] = Gpu.allocate(WIDTH * WIDTH);
      try (IntPointer matrix = new IntPointer(network.weights[layer])) {
        check(cuMemcpyHtoDAsync(weights[layer], matrix, WIDTH * BYTES, stream));
        check(cuStreamSynchronize(stream));
      }
    }
    graph = useGraph ? captureLayers() : null;
  }

  int[] infer(int[] input) {
    upload(input);
    runLayers();
    return download();
  }

  @GpuRegion("recalibrate")
  void recalibrate(Duration length) {
    calibrate.launch(stream, WIDTH, length.toNanos());
    check(cuStreamSynchronize(stream));
  }

  @GpuRegion("upload")
  private void upload(int[] input) {
    staging.put(input, 0, WIDTH);
    check(cuMemcpyHtoDAsync(activations[0], staging, BYTES, stream));
  }

  @GpuRegion("layers")
  private void runLayers() {
    if (graph == null) {
      launchLayers();
    } else {
      check(cuGraphLaunch(graph, stream));
    }
  }

  @GpuRegion("download")
  private int[] download() {
    check(cuMemcpyDtoHAsync(staging, activations[LAYERS], BYTES, stream));
    check(cuStreamSynchronize(stream));
    int[] output = new int[WIDTH];
    staging.get(output);
    return output;
  }

  private void launchLayers() {
    for (int layer = 0; layer < LAYERS; layer++) {
      dense.launch(
          stream, WIDTH, weights[layer], activations[layer], activations[layer + 1], WIDTH);
    }
  }

  private CUgraphExec_st captureLayers() {
    CUgraph_st captured = new CUgraph_st();
    CUgraphExec_st executable = new CUgraphExec_st();
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    launchLayers();
    check(cuStreamEndCapture(stream, captured));
    check(cuGraphInstantiate(executable, captured, 0));
    check(cuGraphDestroy(captured));
    return executable;
  }
}
