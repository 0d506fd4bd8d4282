package programs;

import static programs.Regions.in;

/** Copies and memsets of odd sizes, each in a region of its own. */
final class Copies {
  private static final long CAPACITY = 16 << 20;

  private Copies() {}

  public static void main(String[] args) {
    Stream stream = Stream.onDevice(0);
    long device = stream.device;
    long queue = stream.handle;
    long first = Driver.allocateDevice(device, CAPACITY);
    long second = Driver.allocateDevice(device, CAPACITY);
    long pinned = Driver.allocatePinned(device, CAPACITY);
    long pageable = Driver.allocatePageable(CAPACITY);

    in("pageable up", () -> Driver.uploadAndWait(device, first, pageable, 1_000_003));
    in("pageable down", () -> Driver.downloadAndWait(device, pageable, first, 500_009));
    for (int i = 0; i < 3; i++) {
      in("pinned up", () -> Driver.upload(device, queue, first, pinned, 8_388_617));
    }
    in("pinned down", () -> Driver.download(device, queue, pinned, first, 1));
    in("on device", () -> Driver.copy(device, queue, second, first, 4_194_319));
    in("nothing", () -> Driver.upload(device, queue, first, pinned, 0));
    in("memset", () -> Driver.fill(device, queue, second, (byte) 7, 2_000_000));
    stream.synchronize();
  }
}
