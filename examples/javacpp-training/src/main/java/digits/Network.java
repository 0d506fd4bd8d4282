package digits;

import static org.bytedeco.pytorch.global.torch.max_pool2d;
import static org.bytedeco.pytorch.global.torch.relu;

import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.pytorch.Conv2dImpl;
import org.bytedeco.pytorch.LinearImpl;
import org.bytedeco.pytorch.Module;
import org.bytedeco.pytorch.Tensor;

/** Two convolutions and two dense layers, after LeNet. */
final class Network extends Module {
  private final Conv2dImpl conv1 = register_module("conv1", convolution(1, 16));
  private final Conv2dImpl conv2 = register_module("conv2", convolution(16, 32));
  private final LinearImpl hidden = register_module("hidden", new LinearImpl(32 * 4 * 4, 128));
  private final LinearImpl output = register_module("output", new LinearImpl(128, 10));

  /** From images of 1 × 28 × 28 to a score for each digit. */
  Tensor forward(Tensor images) {
    Tensor x = max_pool2d(relu(conv1.forward(images)), 2, 2);
    x = max_pool2d(relu(conv2.forward(x)), 2, 2);
    x = relu(hidden.forward(x.flatten(1, -1)));
    return output.forward(x);
  }

  private static Conv2dImpl convolution(long inputs, long outputs) {
    return new Conv2dImpl(inputs, outputs, new LongPointer(new long[] {5, 5}));
  }
}
