package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.SourceState;
import java.util.concurrent.TimeUnit;

/** What {@code GpuProf.state()} says of CUPTI. */
final class Cupti {
  private static final long LIMIT_NANOS = TimeUnit.SECONDS.toNanos(20);

  private Cupti() {}

  static SourceState state() {
    return GpuProf.state().source("cupti").orElseThrow();
  }

  /** Repeats {@code meanwhile} until a stop has led to a detach, or to the decision to stay. */
  static SourceState settle(Runnable meanwhile) {
    for (long start = System.nanoTime(); System.nanoTime() - start < LIMIT_NANOS; ) {
      SourceState state = state();
      if (!state.detail().startsWith("attached until")) {
        return state;
      }
      meanwhile.run();
    }
    throw new IllegalStateException("CUPTI is still " + state().detail());
  }
}
