package programs;

import java.util.concurrent.CountDownLatch;

/** Exits while four threads are still launching. */
final class BusyExit {
  private BusyExit() {}

  public static void main(String[] args) throws InterruptedException {
    Stream first = Stream.onDevice(0);
    CountDownLatch launched = new CountDownLatch(2000);
    for (int thread = 1; thread <= 4; thread++) {
      int width = thread;
      Stream stream = first.sibling();
      new Thread(() -> launchForever(stream, width, launched)).start();
    }
    launched.await();
    System.exit(5);
  }

  private static void launchForever(Stream stream, int width, CountDownLatch launched) {
    while (true) {
      for (int i = 0; i < 10; i++) {
        stream.launchIn("thread " + width, width);
        launched.countDown();
      }
      Tasks.sleep(1);
    }
  }
}
