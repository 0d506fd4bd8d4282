package programs;

import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.training.GradientCollector;
import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;

/** The tests find lines of this file by their comments. */
public final class OnDjl extends Scenes {
  private NDManager neverClosed;

  public static void main(String[] args) throws Exception {
    new OnDjl().playAll(args);
  }

  @Override
  @GpuRegion("train")
  void train() {
    Engine.getInstance().setRandomSeed(1);
    try (NDManager manager = NDManager.newBaseManager();
        GradientCollector collector = Engine.getInstance().newGradientCollector()) {
      NDArray a;
      NDArray b;
      try (Region region = GpuProf.region("inputs")) {
        a = manager.randomNormal(new Shape(SIZE, SIZE)); // first input
        b = manager.randomNormal(new Shape(SIZE, SIZE));
      }
      a.setRequiresGradient(true);
      NDArray loss;
      try (Region region = GpuProf.region("forward")) {
        loss = Activation.relu(a.matMul(b).add(b)).sum();
      }
      try (Region region = GpuProf.region("backward")) {
        collector.backward(loss);
      }
      printResults(loss.getFloat(), a.getGradient().toFloatArray());
    }
  }

  @Override
  void multiply(int rows, int inner, int otherInner) {
    try (NDManager manager = NDManager.newBaseManager()) {
      manager.ones(new Shape(rows, inner)).matMul(manager.ones(new Shape(otherInner, rows)));
    }
  }

  @Override
  @GpuRegion("leaking step")
  void leakingStep() {
    if (neverClosed == null) {
      neverClosed = NDManager.newBaseManager();
    }
    try (NDManager manager = NDManager.newBaseManager()) {
      manager.ones(new Shape(FLOATS)); // innocent
      neverClosed.ones(new Shape(FLOATS)); // leak
    }
  }

  @Override
  @GpuRegion("steady step")
  void steadyStep() {
    try (NDManager manager = NDManager.newBaseManager()) {
      Activation.relu(manager.ones(new Shape(FLOATS)));
    }
  }

  @Override
  @GpuRegion("oversize")
  void oversize() {
    try (NDManager manager = NDManager.newBaseManager()) {
      manager.ones(new Shape(TOO_MANY)); // oversize
    }
  }
}
