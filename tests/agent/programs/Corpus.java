import java.io.IOException;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Has the JVM verify every class of the jars in the arguments, and prints those that fail. */
public class Corpus {
  public static void main(String[] args) throws IOException, ClassNotFoundException {
    int verified = 0;
    for (String jar : args) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          String name = entry.getName();
          if (name.endsWith(".class") && !name.contains("-") && verify(name)) {
            verified++;
          }
        }
      }
    }
    System.out.println(verified);
  }

  private static boolean verify(String file) throws ClassNotFoundException {
    String name = file.substring(0, file.length() - ".class".length()).replace('/', '.');
    try {
      // Reflection links the class, and linking verifies it.
      Class.forName(name, false, Corpus.class.getClassLoader()).getDeclaredConstructors();
      return true;
    } catch (NoClassDefFoundError needsAnOptionalLibrary) {
      return false;
    } catch (LinkageError e) {
      System.out.println(name + ": " + e);
      return false;
    }
  }
}
