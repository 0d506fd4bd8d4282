import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.Arrays;
import java.util.function.IntSupplier;

/** Every shape of method. What it prints must be the same with and without the agent. */
public class Methods implements Serializable {
  private int count;

  @GpuRegion
  static long wide(long a, double b, int c) {
    return a + (long) b + c;
  }

  @GpuRegion
  private double hidden(float x) {
    return x > 0 ? x : -1;
  }

  @GpuRegion
  synchronized boolean locked() {
    return Thread.holdsLock(this);
  }

  @GpuRegion
  CharSequence lockedBlock(boolean early) {
    synchronized (this) {
      if (early) {
        return new StringBuilder("early");
      }
    }
    return "late";
  }

  @GpuRegion("named")
  void empty() {}

  @GpuRegion
  void startsWithLoop() {
    while (count < 3) {
      count++;
    }
  }

  @GpuRegion
  static int[] startsWithNew(boolean longer) {
    return new StringBuilder(longer ? "abc" : "a").chars().toArray();
  }

  @GpuRegion
  static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  @GpuRegion
  static void throwing() throws IOException {
    throw new IOException("thrown");
  }

  @GpuRegion
  static void passingOn() throws IOException {
    throwing();
  }

  @GpuRegion
  int catching(String text) {
    try {
      return Integer.parseInt(text);
    } catch (NumberFormatException e) {
      return -1;
    } finally {
      count += 10;
    }
  }

  @GpuRegion
  static char switching(String key) {
    switch (key) {
      case "a":
        return 'A';
      case "b":
        long unusedWidth = key.length();
        return (char) ('A' + unusedWidth);
      default:
        return '?';
    }
  }

  @GpuRegion
  static void after() {}

  @GpuRegion
  static native void outside();

  @GpuRegion
  static class Whole {
    static final int BASE = Integer.parseInt("4");

    int one() {
      IntSupplier lambda = () -> two();
      return lambda.getAsInt();
    }

    private static int two() {
      return BASE;
    }

    @GpuRegion("Whole's own")
    void three() {}

    @Override
    public int hashCode() {
      return 7;
    }

    @Override
    public boolean equals(Object other) {
      return other == this;
    }
  }

  public static void main(String[] args) {
    Methods methods = new Methods();
    methods.empty();
    methods.startsWithLoop();
    print(wide(1L << 40, 2.5, 3), methods.hidden(1.5f), methods.locked(), fibonacci(10));
    print(methods.lockedBlock(true), methods.lockedBlock(false), startsWithNew(true).length);
    print(methods.catching("12"), methods.catching("x"), methods.count);
    print(switching("a"), switching("b"), switching("c"));
    try {
      passingOn();
    } catch (IOException e) {
      print(e, Arrays.toString(e.getStackTrace()));
    }
    after();

    Whole whole = new Whole();
    whole.three();
    print(whole.one(), whole.hashCode(), whole.equals(methods));
    new Runnable() {
      @GpuRegion
      @Override
      public void run() {}
    }.run();
    print(ObjectStreamClass.lookup(Methods.class).getSerialVersionUID());
    print(Methods.class.getDeclaredMethods().length, Methods.class.getDeclaredFields().length);
  }

  private static void print(Object... values) {
    System.out.println(Arrays.toString(values));
  }
}
