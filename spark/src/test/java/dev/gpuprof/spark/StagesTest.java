package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class StagesTest {
  private static final Duration LONG = Duration.ofHours(1);

  @Test
  void aSharedStageBelongsToTheEarliestActiveJob() {
    StageTable table = new StageTable();
    table.jobStarted(2, Set.of(7, 9));
    table.jobStarted(1, Set.of(7, 8));
    table.submitted(7, 0, "map");
    table.jobEnded(1);
    table.submitted(7, 1, "map");
    assertEquals(1, table.find(7, 0).job);
    assertEquals(2, table.find(7, 1).job);
    assertNull(table.submitted(8, 0, "count").job);
  }

  @Test
  void oldStagesAreForgotten() {
    StageTable table = new StageTable();
    for (int id = 0; id < 20_000; id++) {
      table.submitted(id, 0, "map");
    }
    assertSame(Stage.UNKNOWN, table.find(0, 0));
  }

  @Test
  void theDriverIsAskedUntilItKnowsAndThenNoMore() {
    AtomicInteger asked = new AtomicInteger();
    StageLookup lookup =
        new StageLookup(
            (id, attempt) ->
                asked.incrementAndGet() < 3 ? new String[0] : new Stage("map", 4).toFields(),
            LONG);
    assertEquals(4, lookup.find(7, 0).job);
    assertEquals("map", lookup.find(7, 0).name);
    assertEquals(3, asked.get());
  }

  @Test
  void aTaskGoesOnWithoutASilentDriverAndALaterOneGetsTheAnswer() {
    CompletableFuture<String[]> answer = new CompletableFuture<>();
    StageLookup lookup = new StageLookup((id, attempt) -> answer.join(), Duration.ofMillis(20));
    assertSame(Stage.UNKNOWN, lookup.find(7, 0));
    answer.complete(new Stage("map", null).toFields());
    while (lookup.find(7, 0) == Stage.UNKNOWN) {
      Thread.yield();
    }
    assertNull(lookup.find(7, 0).job);
  }

  @Test
  void aKilledTaskStopsWaitingAndStaysInterrupted() {
    StageLookup lookup = new StageLookup((id, attempt) -> new String[0], LONG);
    Thread.currentThread().interrupt();
    assertSame(Stage.UNKNOWN, lookup.find(7, 0));
    assertTrue(Thread.interrupted());
    lookup.close();
  }
}
