package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class EndedTasksTest {
  private final Semaphore idleCalls = new Semaphore(0);

  @Test
  void thereIsNoCountWhileGpuWorkMayBeOnItsWay() {
    EndedTasks ended = new EndedTasks(Duration.ofHours(1), idleCalls::release);
    assertEquals(OptionalLong.of(0), ended.settledCount());
    ended.taskEnded();
    assertEquals(OptionalLong.empty(), ended.settledCount());
    assertEquals(0, idleCalls.availablePermits());
  }

  @Test
  void theCountIsSettledWhenIdlenessIsAnnounced() throws InterruptedException {
    EndedTasks ended = new EndedTasks(Duration.ofMillis(20), idleCalls::release);
    for (int count = 1; count <= 3; count++) {
      ended.taskBegins();
      ended.taskEnded();
      idleCalls.acquire();
      assertEquals(OptionalLong.of(count), ended.settledCount());
    }
  }

  @Test
  void tasksAreCountedThoughNobodyWaitsForIdleness() {
    EndedTasks ended = new EndedTasks(Duration.ZERO, null);
    ended.taskBegins();
    ended.taskEnded();
    ended.close();
    assertEquals(OptionalLong.of(1), ended.settledCount());
  }

  @Test
  void aTaskMayEndAfterTheExecutorHasStopped() {
    EndedTasks ended = new EndedTasks(Duration.ZERO, idleCalls::release);
    ended.close();
    ended.taskEnded();
    assertEquals(OptionalLong.of(1), ended.settledCount());
  }
}
