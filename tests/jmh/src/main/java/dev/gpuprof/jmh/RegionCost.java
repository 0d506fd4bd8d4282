package dev.gpuprof.jmh;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import dev.gpuprof.Region;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * What a region adds to a method that does next to nothing. Iterations are short because a second
 * of them records hundreds of megabytes.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 4, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 8, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(3)
public class RegionCost {
  private final float[] weights = new float[16];
  private int value = 1;

  /** Turns recording on for the benchmarks that take it. */
  @State(Scope.Benchmark)
  public static class Recording {
    @Setup
    public void start() {
      GpuProf.start();
    }

    @TearDown
    public void stop() {
      GpuProf.stop();
    }
  }

  @Benchmark
  public int plainMethod() {
    return plain(value);
  }

  /** The floor for anything that times a method. */
  @Benchmark
  public long nanoTimePair() {
    long start = System.nanoTime();
    return plain(value) + System.nanoTime() - start;
  }

  @Benchmark
  public int annotatedNotRecording() {
    return annotated(value);
  }

  @Benchmark
  public int annotatedRecording(Recording recording) {
    return annotated(value);
  }

  @Benchmark
  public int annotatedWithTwoArgumentsRecording(Recording recording) {
    return withArguments(value, weights);
  }

  @Benchmark
  public int apiNotRecording() {
    return inApiRegion(value);
  }

  @Benchmark
  public int apiRecording(Recording recording) {
    return inApiRegion(value);
  }

  private static int plain(int x) {
    return 31 * x;
  }

  @GpuRegion
  private static int annotated(int x) {
    return 31 * x;
  }

  @GpuRegion(args = true)
  private static int withArguments(int x, float[] weights) {
    return 31 * x;
  }

  @SuppressWarnings("try")
  private static int inApiRegion(int x) {
    try (Region region = GpuProf.region("api")) {
      return 31 * x;
    }
  }
}
