package programs;

/** What Steered needs of the bridge, which only this package can call. */
public final class Natives {
  private Natives() {}

  public static void forkChildThatExits() {
    Driver.forkChildThatExits();
  }

  public static int forkChildThatStays() {
    return Driver.forkChildThatStays();
  }

  public static long allocateMebibyte() {
    return Driver.allocateDevice(Driver.openDevice(0), 1 << 20);
  }
}
