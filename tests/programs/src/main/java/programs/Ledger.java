package programs;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Numbered times in a mapped file, so that each survives a kill as soon as it is noted. */
final class Ledger {
  private final LongBuffer times;

  Ledger(String file, int size) throws IOException {
    try (FileChannel channel = FileChannel.open(Path.of(file), CREATE_NEW, READ, WRITE)) {
      times =
          channel
              .map(FileChannel.MapMode.READ_WRITE, 0, (long) size * Long.BYTES)
              .order(ByteOrder.nativeOrder())
              .asLongBuffer();
    }
  }

  void note(int number, long nanoTime) {
    VarHandle.releaseFence();
    times.put(number, nanoTime);
  }
}
