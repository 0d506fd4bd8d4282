package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @Test
  void everythingIsPickedByDefault() throws Refusal {
    Settings settings = new Settings(Map.of());
    assertTrue(settings.picksExecutor("7") && settings.picksStage(3, 1));
    assertFalse(settings.picksTasks());
    assertEquals("export=off", settings.optionsText());
  }

  @Test
  void aStageMustMatchBothPicksUnlessItsJobIsUnknown() throws Refusal {
    Settings settings = new Settings(Map.of("jobs", "1", "stages", "0, 2-5,9-"));
    assertTrue(settings.picksStage(5, 1) && settings.picksStage(900, 1));
    assertTrue(settings.picksStage(2, null));
    assertFalse(settings.picksStage(6, 1) || settings.picksStage(2, 0));
    assertEquals("export=off,start=manual,detach=off", settings.optionsText());
  }

  @Test
  void theExecutorOfLocalModeIsAlwaysPicked() throws Refusal {
    Settings settings = new Settings(Map.of("executors", "1"));
    assertTrue(settings.picksExecutor("driver"));
    assertFalse(settings.picksExecutor("0"));
  }

  @Test
  void valuesWithCommasAreQuotedAndKeysMayBeSpelledFreely() throws Refusal {
    Settings settings =
        new Settings(Map.of("cupti", "/a,b", "kernels", "x\",y", "uploadPeriod", "1.5min"));
    assertEquals("export=off,cupti=\"/a,b\",kernels='x\",y'", settings.optionsText());
    assertEquals(Duration.ofSeconds(90), settings.uploadPeriod);
  }

  @ParameterizedTest
  @CsvSource({
    "keep, 30s",
    "dumpOom, on",
    "export, on",
    "summary, off",
    "executor, 0",
    "jobs, 5-2",
    "jobs, ','",
    "stages, first",
    "executors, 99999999999999999999",
    "upload_period, 30",
    "upload_period, 0s",
    "out, ''"
  })
  void aRefusalNamesTheKey(String key, String value) {
    Refusal refusal = assertThrows(Refusal.class, () -> new Settings(Map.of(key, value)));
    assertTrue(refusal.getMessage().startsWith("spark.gpuprof." + key + " "));
  }

  @Test
  void aScheduleIsRefusedOnlyBesidePickedTasks() {
    assertNull(Keys.whyRefused("always_on", false));
    assertThrows(Refusal.class, () -> new Settings(Map.of("always_on", "1%", "stages", "1")));
  }

  @ParameterizedTest
  @CsvSource({"stage, stages", "stack, stacks", "output, out", "upload, upload_wait", "jbos, jobs"})
  void theNearestKeyIsFound(String given, String nearest) {
    List<String> keys = List.of("pc", "stacks", "out", "jobs", "stages", "upload_wait", "ops");
    assertEquals(nearest, Keys.nearest(given, keys));
  }
}
