package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class RosterTest {
  private final Roster roster = new Roster();

  @Test
  void aCopyIsWholeOnlyWithEveryTaskThatWasGiven() {
    for (String executor : new String[] {"whole", "behind"}) {
      roster.gaveTask(executor);
      roster.copied(executor, 1);
    }
    roster.gaveTask("behind");
    assertTrue(roster.removed("whole"));
    assertFalse(roster.removed("behind"));
  }

  @Test
  void anExecutorWithoutTasksStillNeedsOneCopy() {
    roster.copied("copied", 0);
    assertTrue(roster.removed("copied"));
    assertFalse(roster.removed("silent"));
  }
}
