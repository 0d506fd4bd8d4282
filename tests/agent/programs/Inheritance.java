import dev.gpuprof.GpuRegion;
import java.lang.reflect.Proxy;
import java.util.function.Function;

public class Inheritance {
  interface Layer<T> {
    @GpuRegion(args = true)
    T forward(T input);

    @GpuRegion
    default void reset() {}

    @GpuRegion
    static void create() {}

    default void unmarked() {}
  }

  interface Trainable<T> extends Layer<T> {}

  abstract static class Partial<T> implements Trainable<T> {
    @GpuRegion("update")
    abstract void step();
  }

  static class Dense extends Partial<String> {
    @Override
    public String forward(String input) {
      return input;
    }

    @Override
    void step() {}

    @Override
    public void unmarked() {}

    public void create() {}
  }

  static class Sparse extends Dense {
    @Override
    public String forward(String input) {
      return "";
    }

    @Override
    public void reset() {}

    @GpuRegion("own")
    @Override
    void step() {}
  }

  @GpuRegion("io")
  interface Loader {
    void load();
  }

  static class DiskLoader implements Loader {
    @Override
    public void load() {}

    void extra() {}
  }

  static class Bridged implements Function<String, Integer> {
    @GpuRegion
    @Override
    public Integer apply(String text) {
      return text.length();
    }
  }

  static class Hidden {
    @GpuRegion
    public void shown() {}
  }

  /** javac gives this class a bridge that only makes the inherited method public. */
  public static class Visible extends Hidden {}

  static class Unrelated {
    public void load() {}
  }

  static class Borrowing extends Unrelated implements Loader {}

  public static void main(String[] args) {
    Layer<String> viaBridge = new Dense();
    viaBridge.forward("bridge");
    new Dense().forward("direct");
    viaBridge.reset();
    viaBridge.unmarked();
    Layer.create();
    new Dense().create();
    new Dense().step();

    Partial<String> sparse = new Sparse();
    sparse.forward("");
    sparse.reset();
    sparse.step();

    DiskLoader disk = new DiskLoader();
    disk.extra();
    Object proxy =
        Proxy.newProxyInstance(
            Loader.class.getClassLoader(),
            new Class<?>[] {Loader.class},
            (self, method, values) -> method.invoke(disk));
    ((Loader) proxy).load();

    Function<String, Integer> function = new Bridged();
    function.apply("");
    new Visible().shown();

    Loader lambda = () -> {};
    lambda.load();
    new Borrowing().load();
  }
}
