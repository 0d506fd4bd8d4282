package dev.gpuprof;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.Test;

class WithoutAgentTest {
  @Test
  void regionsShareOneObjectThatClosesAnyNumberOfTimes() {
    Region region = GpuProf.region("a");
    region.close();
    region.close();
    assertSame(region, GpuProf.region(null));
  }

  @Test
  void nullNamesAndReversedSpansThrowNothing() {
    assertDoesNotThrow(
        () -> {
          GpuProf.stop();
          GpuProf.start();
          GpuProf.mark(null);
          GpuProf.counter(null, Long.MIN_VALUE);
          GpuProf.span(null, 2, 1);
          GpuProf.step();
        });
  }

  @Test
  void questionsGetEmptyAnswers() {
    GpuProf.resetPeakMemory();
    assertEquals(List.of(), GpuProf.devices());
    assertEquals("", GpuProf.report());
    assertEquals(false, GpuProf.dump().isPresent());

    MemorySnapshot memory = GpuProf.memory();
    assertEquals(List.of(), memory.devices());
    assertEquals(List.of(), memory.recent());
    assertEquals(0, memory.peakBytes() + memory.device(-1).torchReserved().peakBytes());

    ProfilerState state = GpuProf.state();
    assertFalse(state.isAgentPresent() || state.isRecording());
    assertEquals(List.of(), state.sources());
    assertEquals(Optional.empty(), state.source(null));
  }

  @Test
  void wrapReturnsItsArgument() {
    Runnable runnable = () -> {};
    Callable<String> callable = () -> "";
    Executor executor = Runnable::run;
    ExecutorService service = ForkJoinPool.commonPool();
    assertSame(runnable, GpuProf.wrap(runnable));
    assertSame(callable, GpuProf.wrap(callable));
    assertSame(executor, GpuProf.wrap(executor));
    assertSame(service, GpuProf.wrap(service));
  }

  @Test
  void wrapPassesNullThrough() {
    assertNull(GpuProf.wrap((Runnable) null));
    assertNull(GpuProf.wrap((Callable<?>) null));
    assertNull(GpuProf.wrap((Executor) null));
    assertNull(GpuProf.wrap((ExecutorService) null));
  }
}
