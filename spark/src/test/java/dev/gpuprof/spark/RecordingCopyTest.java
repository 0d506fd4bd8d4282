package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordingCopyTest {
  @TempDir Path folder;

  private final FakeDestination destination = new FakeDestination();
  private final RecordingCopy copy = new RecordingCopy(destination);

  @BeforeEach
  void record() throws IOException {
    Files.writeString(folder.resolve("journal"), "0123456789");
    for (String name :
        List.of("segment-000001", "segment-000002", "code-000001", "code-000002.partial", "ring")) {
      Files.writeString(folder.resolve(name), name);
    }
  }

  @Test
  void onlyWhatIsFinishedAndNewIsCopiedWithTheJournalLast() throws IOException {
    copy.advanceTo(new Checkpoint(folder, 1, 4, false));
    copy.advanceTo(new Checkpoint(folder, 1, 4, false));
    copy.advanceTo(new Checkpoint(folder, 2, 9, false));
    assertEquals(
        List.of("code-000001", "segment-000001", "journal", "segment-000002", "journal-000002"),
        List.copyOf(destination.files.keySet()));
    assertEquals("45678", destination.files.get("journal-000002"));
  }

  @Test
  void aFailedSegmentHoldsTheJournalBack() {
    destination.losesAnswerFor = "segment-000002";
    assertThrows(IOException.class, () -> copy.advanceTo(new Checkpoint(folder, 2, 4, false)));
    assertFalse(destination.files.containsKey("journal"));
  }

  @Test
  void aPartOfTheJournalThatMayHaveArrivedKeepsItsBytes() throws IOException {
    destination.losesAnswerFor = "journal";
    assertThrows(IOException.class, () -> copy.advanceTo(new Checkpoint(folder, 1, 4, false)));
    copy.advanceTo(new Checkpoint(folder, 2, 10, false));
    assertEquals("0123", destination.files.get("journal"));
    assertEquals("456789", destination.files.get("journal-000002"));
  }
}
