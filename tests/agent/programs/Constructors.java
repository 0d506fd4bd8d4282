import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

public class Constructors {
  static class Base {
    final Object held;

    Base(Object held) {
      if (held == null) {
        throw new IllegalArgumentException("from super");
      }
      this.held = held;
    }
  }

  static class Branching extends Base {
    @GpuRegion(args = true)
    Branching(long size, String label) {
      super((size -= 10) > 0 ? new Base(new StringBuilder(label)) : new Base(label = "small"));
      GpuProf.region("in body").close();
    }
  }

  static class SuperThrows extends Base {
    @GpuRegion
    SuperThrows(Object held) {
      super(held);
    }
  }

  static class BodyThrows {
    @GpuRegion
    BodyThrows(boolean early) {
      if (early) {
        return;
      }
      throw new IllegalStateException("from body");
    }
  }

  static class Delegating {
    @GpuRegion("outer")
    Delegating() {
      this(new int[2]);
    }

    @GpuRegion("inner")
    Delegating(int[] values) {}
  }

  class Inner {
    @GpuRegion
    Inner() {
      System.out.println(Constructors.this.getClass());
    }
  }

  enum Kind {
    ONE(1);

    @GpuRegion
    Kind(int width) {}
  }

  public static void main(String[] args) {
    new Branching(50, "big");
    new Branching(5, "tiny");
    new SuperThrows("fine");
    new BodyThrows(true);
    new Delegating();
    new Constructors().new Inner();
    System.out.println(Kind.ONE);
    attempt(() -> new SuperThrows(null));
    attempt(() -> new BodyThrows(false));
  }

  private static void attempt(Runnable construction) {
    try {
      construction.run();
    } catch (RuntimeException e) {
      System.out.println(e.getMessage());
    }
  }
}
