package programs;

import java.io.IOException;

/**
 * Usage: Lagging LEDGER steady|idle|burst|beside. Runs numbered pieces of GPU work until it is
 * killed, and notes in the ledger when each had ended. A piece ends with a kernel of its number's
 * width.
 */
final class Lagging {
  private static final int PIECES = 60_000;
  private static final int BURST = 20_000;
  private static final long LONG_KERNEL = 120_000 * Stream.MILLISECOND;

  private Lagging() {}

  public static void main(String[] args) throws IOException {
    Ledger ledger = new Ledger(args[0], PIECES + 1);
    Stream stream = Stream.onDevice(0);
    // A kernel's first launch may wait for all that is running.
    stream.spin(1);
    stream.launch(PIECES + 1);
    stream.synchronize();
    if (args[1].equals("beside")) {
      stream.sibling().spin(LONG_KERNEL);
    } else if (args[1].equals("burst")) {
      for (int i = 0; i < BURST; i++) {
        stream.launch(PIECES + 1);
      }
    }

    long pieceNanos = (args[1].equals("burst") ? 20 : 2) * Stream.MILLISECOND;
    int pieces = args[1].equals("idle") ? 100 : PIECES;
    // The next piece is queued before this one ends, so the GPU is never without work.
    long event = queue(stream, 1, pieceNanos);
    for (int number = 1; number <= pieces; number++) {
      long next = number < pieces ? queue(stream, number + 1, pieceNanos) : 0;
      Driver.synchronizeEvent(stream.device, event);
      ledger.note(number, System.nanoTime());
      event = next;
    }
    System.in.read();
  }

  private static long queue(Stream stream, int number, long nanos) {
    stream.spin(nanos);
    stream.launch(number);
    return Driver.recordEvent(stream.device, stream.handle);
  }
}
