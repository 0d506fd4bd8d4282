package mlp;

import static mlp.Gpu.Op.PLAIN;
import static mlp.Gpu.Op.TRANSPOSED;

import dev.gpuprof.GpuRegion;
import java.util.Random;

/** A fully connected layer. Its weights are a matrix of outputs by inputs. */
final class Layer {
  final DeviceArray output;
  final DeviceArray outputGradient;

  private final Gpu gpu;
  private final int inputs;
  private final int outputs;
  private final int samples;
  private final boolean relu;
  private final DeviceArray weights;
  private final DeviceArray bias;
  private final DeviceArray weightGradient;
  private final DeviceArray biasGradient;

  Layer(Gpu gpu, int inputs, int outputs, int samples, boolean relu, Random random) {
    this.gpu = gpu;
    this.inputs = inputs;
    this.outputs = outputs;
    this.samples = samples;
    this.relu = relu;
    output = gpu.allocate(outputs * samples);
    outputGradient = gpu.allocate(outputs * samples);
    weights = gpu.allocate(outputs * inputs);
    weightGradient = gpu.allocate(outputs * inputs);
    bias = gpu.allocate(outputs);
    biasGradient = gpu.allocate(outputs);

    float[] initial = new float[outputs * inputs];
    for (int i = 0; i < initial.length; i++) {
      initial[i] = (float) (random.nextGaussian() / Math.sqrt(inputs));
    }
    gpu.upload(initial, weights);
    gpu.upload(new float[outputs], bias);
  }

  @GpuRegion
  void forward(DeviceArray input) {
    gpu.multiply(PLAIN, PLAIN, outputs, samples, inputs, weights, input, output);
    gpu.addBias(output, bias, outputs, samples, relu);
  }

  /** The first layer has no use for the gradient of its input, and passes null. */
  @GpuRegion
  void backward(DeviceArray input, DeviceArray inputGradient) {
    if (relu) {
      gpu.reluBackward(outputGradient, output, outputs * samples);
    }
    gpu.multiply(
        PLAIN, TRANSPOSED, outputs, inputs, samples, outputGradient, input, weightGradient);
    gpu.sumColumns(outputGradient, biasGradient, outputs, samples);
    if (inputGradient != null) {
      gpu.multiply(
          TRANSPOSED, PLAIN, inputs, samples, outputs, weights, outputGradient, inputGradient);
    }
  }

  void update(float rate) {
    gpu.descend(weights, weightGradient, rate, outputs * inputs);
    gpu.descend(bias, biasGradient, rate, outputs);
  }
}
