package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class RecordingSwitchTest {
  private final BlockingQueue<String> changes = new LinkedBlockingQueue<>();
  private final Thread task = Thread.currentThread();

  private RecordingSwitch lingering(Duration time) {
    return new RecordingSwitch(
        on -> changes.add(on ? "on" : Thread.currentThread() == task ? "off by a task" : "off"),
        time);
  }

  @Test
  void anotherThreadStopsAfterTheLastTask() throws InterruptedException {
    RecordingSwitch recording = lingering(Duration.ZERO);
    recording.pickedTaskStarts();
    recording.pickedTaskStarts();
    recording.pickedTaskEnded();
    assertEquals(List.of("on"), List.copyOf(changes));
    recording.pickedTaskEnded();
    assertEquals(List.of("on", "off"), List.of(changes.take(), changes.take()));
  }

  @Test
  void tasksInARowShareACaptureAndNoneStartsOneAfterTheEnd() throws InterruptedException {
    RecordingSwitch recording = lingering(Duration.ofHours(1));
    for (int i = 0; i < 3; i++) {
      recording.pickedTaskStarts();
      recording.pickedTaskEnded();
    }
    recording.close(Threads.deadlineIn(Duration.ofHours(1)));
    recording.pickedTaskStarts();
    recording.pickedTaskEnded();
    assertEquals(List.of("on", "off"), List.copyOf(changes));
  }

  @Test
  void aStopNeverFallsIntoATask() {
    RecordingSwitch recording = lingering(Duration.ZERO);
    for (int i = 0; i < 20_000; i++) {
      recording.pickedTaskStarts();
      Thread.yield();
      assertTrue(recording.isOn());
      recording.pickedTaskEnded();
    }
  }
}
