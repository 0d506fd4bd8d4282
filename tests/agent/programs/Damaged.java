import dev.gpuprof.GpuRegion;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** Usage: Damaged cut|longer|changed. Prints what the JVM makes of damaged copies of a class. */
public class Damaged extends ClassLoader {
  /** No change of one byte gives it a loop. */
  public static class Sound {
    @GpuRegion(value = "run", args = true)
    public static int run(int divisor) {
      return 84 / divisor;
    }
  }

  public static void main(String[] args) throws Exception {
    byte[] file;
    try (InputStream in = Damaged.class.getResourceAsStream("Damaged$Sound.class")) {
      file = in.readAllBytes();
    }
    System.out.println("sound\t" + outcome(file));
    if (args[0].equals("longer")) {
      System.out.println("longer\t" + outcome(Arrays.copyOf(file, file.length + 1)));
      return;
    }
    for (int at = 0; at < file.length; at++) {
      if (args[0].equals("cut")) {
        System.out.println(at + "\t" + outcome(Arrays.copyOf(file, at)));
        continue;
      }
      for (int flip : new int[] {0x01, 0x40, 0xFF}) {
        byte[] changed = file.clone();
        changed[at] ^= (byte) flip;
        System.out.println(at + "^" + flip + "\t" + outcome(changed));
      }
    }
  }

  private static Object outcome(byte[] file) {
    try {
      Class<?> type = new Damaged().defineClass(null, file, 0, file.length);
      return type.getMethod("run", int.class).invoke(null, 2);
    } catch (InvocationTargetException e) {
      return e.getCause().getClass().getSimpleName();
    } catch (ReflectiveOperationException | LinkageError | RuntimeException e) {
      return e.getClass().getSimpleName();
    }
  }
}
