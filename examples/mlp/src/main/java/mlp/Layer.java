package mlp;

import static mlp.Backend.Op.PLAIN;
import static mlp.Backend.Op.TRANSPOSED;

import dev.gpuprof.GpuRegion;
import java.util.Random;

/** A fully connected layer. Its weights are a matrix of outputs by inputs. */
final class Layer<A> {
  final A output;
  final A outputGradient;

  private final Backend<A> backend;
  private final int inputs;
  private final int outputs;
  private final int samples;
  private final boolean relu;
  private final A weights;
  private final A bias;
  private final A weightGradient;
  private final A biasGradient;

  Layer(Backend<A> backend, int inputs, int outputs, int samples, boolean relu, Random random) {
    this.backend = backend;
    this.inputs = inputs;
    this.outputs = outputs;
    this.samples = samples;
    this.relu = relu;
    output = backend.allocate(outputs * samples);
    outputGradient = backend.allocate(outputs * samples);
    weights = backend.allocate(outputs * inputs);
    weightGradient = backend.allocate(outputs * inputs);
    bias = backend.allocate(outputs);
    biasGradient = backend.allocate(outputs);

    float[] initial = new float[outputs * inputs];
    for (int i = 0; i < initial.length; i++) {
      initial[i] = (float) (random.nextGaussian() / Math.sqrt(inputs));
    }
    backend.upload(initial, weights);
    backend.upload(new float[outputs], bias);
  }

  @GpuRegion
  void forward(A input) {
    backend.multiply(PLAIN, PLAIN, outputs, samples, inputs, weights, input, output);
    backend.addBias(output, bias, outputs, samples, relu);
  }

  /** The first layer has no use for the gradient of its input, and passes null. */
  @GpuRegion
  void backward(A input, A inputGradient) {
    if (relu) {
      backend.reluBackward(outputGradient, output, outputs * samples);
    }
    backend.multiply(
        PLAIN, TRANSPOSED, outputs, inputs, samples, outputGradient, input, weightGradient);
    backend.sumColumns(outputGradient, biasGradient, outputs, samples);
    if (inputGradient != null) {
      backend.multiply(
          TRANSPOSED, PLAIN, inputs, samples, outputs, weights, outputGradient, inputGradient);
    }
  }

  void update(float rate) {
    backend.descend(weights, weightGradient, rate, outputs * inputs);
    backend.descend(bias, biasGradient, rate, outputs);
  }
}
