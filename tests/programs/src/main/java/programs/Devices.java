package programs;

/** Spins for 10 ms on device 0 and 30 ms on device 2, and copies from the one to the other. */
final class Devices {
  private static final int BYTES = 3_000_017;

  private Devices() {}

  public static void main(String[] args) {
    Stream first = Stream.onDevice(0);
    Stream third = Stream.onDevice(2);
    long from = Driver.allocateDevice(first.device, BYTES);
    long to = Driver.allocateDevice(third.device, BYTES);

    Regions.in("on first", () -> first.spin(10 * Stream.MILLISECOND));
    Regions.in("on third", () -> third.spin(30 * Stream.MILLISECOND));
    Regions.in(
        "across",
        () -> Driver.copyToPeer(first.device, first.handle, third.device, to, from, BYTES));
    first.synchronize();
    third.synchronize();
  }
}
