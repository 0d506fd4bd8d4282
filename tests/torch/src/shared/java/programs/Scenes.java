package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What the tests ask of each binding. The arguments name the scenes to play, in order. */
abstract class Scenes {
  static final int SIZE = 2048;
  static final int STEPS = 200;

  /** Floats in each tensor of the loops. */
  static final int FLOATS = 256 * 1024;

  /** More floats than a process has addresses for, so that no overcommit can grant them. */
  static final long TOO_MANY = 1L << 58;

  final void playAll(String[] scenes) throws Exception {
    for (String scene : scenes) {
      play(scene);
    }
    System.out.println("done");
  }

  void play(String scene) throws Exception {
    switch (scene) {
      case "pause":
        Thread.sleep(3000);
        break;
      case "start":
        GpuProf.start();
        break;
      case "first":
        first();
        break;
      case "endless":
        endless();
        break;
      case "train":
        train();
        break;
      case "threads":
        threads();
        break;
      case "cycles":
        cycles();
        break;
      case "leak":
        repeat(this::leakingStep);
        break;
      case "steady":
        repeat(this::steadyStep);
        break;
      case "oversize":
        survive(this::oversize);
        break;
      case "mismatch":
        survive(this::mismatch);
        break;
      default:
        throw new IllegalArgumentException("no scene is named " + scene);
    }
  }

  /** The gradient of sum(relu(a × b + b)) for random a and b; prints the results' exact bits. */
  abstract void train();

  /** Multiplies a rows × inner matrix by an otherInner × rows one. */
  abstract void multiply(int rows, int inner, int otherInner);

  /** Makes two tensors with one operator on two lines, and keeps the second for ever. */
  abstract void leakingStep();

  /** Makes two tensors and frees both. */
  abstract void steadyStep();

  abstract void oversize();

  private void multiply(int size) {
    multiply(size, size, size);
  }

  @GpuRegion("first")
  private void first() {
    multiply(3);
  }

  /** Until there is input. */
  private void endless() throws Exception {
    first();
    System.out.println("multiplying");
    while (System.in.available() == 0) {
      first();
      Thread.sleep(1);
    }
  }

  /** A thread's matrices have the size that is in its name and its region's. */
  private void threads() throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    for (int size : new int[] {11, 12, 13}) {
      threads.add(new Thread(() -> work(size), "worker-" + size));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
  }

  private void work(int size) {
    try (Region region = GpuProf.region("work " + size)) {
      for (int i = 0; i < 50; i++) {
        multiply(size);
      }
    }
  }

  /** Under start=manual, records the even sizes only. */
  private void cycles() {
    for (int size = 21; size <= 27; size++) {
      if (size % 2 == 0) {
        GpuProf.start();
      }
      try (Region region = GpuProf.region("size " + size)) {
        multiply(size);
      }
      GpuProf.stop();
    }
  }

  @GpuRegion("mismatch")
  private void mismatch() {
    multiply(5, 6, 7);
  }

  private static void repeat(Runnable step) {
    for (int i = 0; i < STEPS; i++) {
      step.run();
      GpuProf.step();
    }
  }

  private void survive(Runnable failing) {
    try {
      failing.run();
    } catch (RuntimeException e) {
      System.out.println("caught " + e.toString().lines().findFirst().orElseThrow());
    }
    try (Region region = GpuProf.region("afterwards")) {
      multiply(4);
    }
  }

  static void printResults(float loss, float[] gradient) {
    System.out.println(
        "loss " + Float.toHexString(loss) + " gradient " + Arrays.hashCode(gradient));
  }
}
