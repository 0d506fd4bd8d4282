package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class DriverLogTest {
  private final FakeDestination destination = new FakeDestination();
  private final DriverLog log = new DriverLog(2);

  @Test
  void theApplicationComesFirstAndDropsAreCounted() throws IOException {
    for (int id = 0; id < 5; id++) {
      log.add("task", DriverLog.fields().put("id", id));
    }
    log.open("app", "a\n\"é\" \uD83D", "4.0.1");
    log.writeTo(destination, true);
    assertEquals(
        List.of(
            "{\"application\":{\"format\":1,\"id\":\"app\",\"name\":\"a\\n"
                + "\\\"é\\\" ?\",\"spark\":\"4.0.1\"}}",
            "{\"task\":{\"id\":0}}",
            "{\"task\":{\"id\":1}}",
            "{\"end\":{\"dropped\":3}}"),
        json("log-000001"));
  }

  @Test
  void aFileThatMayHaveArrivedKeepsItsLinesAndTheEndIsWrittenOnce() throws IOException {
    log.open("app", "name", "4.0.1");
    destination.losesAnswerFor = "log-000001";
    assertThrows(IOException.class, () -> log.writeTo(destination, false));
    log.add("task", DriverLog.fields());
    destination.losesAnswerFor = "log-000002";
    assertThrows(IOException.class, () -> log.writeTo(destination, true));
    log.writeTo(destination, true);
    assertEquals(List.of("{\"task\":{}}", "{\"end\":{\"dropped\":0}}"), json("log-000002"));
    assertEquals(2, destination.files.size());
  }

  @Test
  void aQuietPeriodWritesNoFile() throws IOException {
    log.open("app", "name", "4.0.1");
    log.writeTo(destination, false);
    log.writeTo(destination, false);
    assertEquals(1, destination.files.size());
  }

  private List<String> json(String file) {
    return destination
        .files
        .get(file)
        .lines()
        .map(line -> line.substring(9))
        .collect(Collectors.toList());
  }
}
