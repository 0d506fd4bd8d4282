package dev.gpuprof;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class AnswersTest {
  @Test
  void aDeviceWhoseFreeMemoryIsUnknownSaysSo() {
    GpuDevice device = new GpuDevice(row("device|1|Big GPU|uuid|8|6|25769803776||"));
    assertEquals(
        "GPU 1: Big GPU, compute capability 8.6, 24.0 GiB total, unknown used, unknown free",
        device.toString());
  }

  @Test
  void aSnapshotShowsOnlyTheKindsThatWereUsed() {
    MemorySnapshot memory =
        snapshot(
            "allDevices|4194304|8388608",
            "device|0|1024|2048|0|0|0|0",
            "device|2|4193280|8386560|512|1000|2097152|4194304",
            "managed|0|0",
            "hostTensors|0|999");
    assertEquals(
        "GPU memory: 4.00 MiB (peak 8.00 MiB)\n"
            + "  GPU 0: 1.00 KiB (peak 2.00 KiB)\n"
            + "  GPU 2: 4.00 MiB (peak 8.00 MiB); PyTorch: allocated 512 B (peak 0.98 KiB),"
            + " reserved 2.00 MiB (peak 4.00 MiB)\n"
            + "  CPU tensors: 0 B (peak 999 B)",
        memory.toString());
    assertEquals(512, memory.device(2).torchAllocated().currentBytes());
    assertEquals("GPU 1: 0 B (peak 0 B)", memory.device(1).toString());
  }

  @Test
  void whatALaterAgentAddsIsIgnored() {
    MemorySnapshot memory =
        snapshot("texture|x", "allDevices|1|2|x", "record|5|true|TEXTURE|0|255|7|load|x");
    assertEquals(2, memory.peakBytes());
    assertEquals("[freed 7 B (other) at 0xff on GPU 0 in load]", memory.recent().toString());
  }

  @Test
  void anAddressMayUseAllItsBits() {
    AllocationRecord record =
        new AllocationRecord(row("record|5|false|HOST_TENSOR||18446744073709551615|7|"));
    assertEquals("allocated 7 B (host tensor) at 0xffffffffffffffff", record.toString());
    assertEquals(Optional.empty(), record.region());
  }

  @Test
  void snapshotsAreValues() {
    MemorySnapshot memory = snapshot("device|0|1|2", "record|5|true|PLAIN|0|255|7|");
    MemorySnapshot same = snapshot("device|0|1|2", "record|5|true|PLAIN|0|255|7|");
    assertEquals(same, memory);
    assertEquals(same.hashCode(), memory.hashCode());
    assertNotEquals(snapshot("device|0|1|3", "record|5|true|PLAIN|0|255|7|"), memory);
    assertThrows(UnsupportedOperationException.class, () -> memory.recent().clear());
  }

  private static Row row(String fields) {
    return new Row(fields.replace('|', '\0'));
  }

  private static MemorySnapshot snapshot(String... rows) {
    String[] texts = Arrays.stream(rows).map(row -> row.replace('|', '\0')).toArray(String[]::new);
    return new MemorySnapshot(new Answer(texts));
  }
}
