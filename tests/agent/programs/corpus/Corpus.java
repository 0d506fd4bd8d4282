import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Usage: Corpus plain|agent|attach FOLDER WORK JAR... Has the JVM verify every class of the jars,
 * and runs the class WORK. It writes what reflection sees to FOLDER/classes, and which methods have
 * a region to FOLDER/methods. With "attach" it waits for a line once the classes are linked.
 */
public class Corpus {
  public static void main(String[] args) throws Exception {
    Path folder = Files.createDirectories(Path.of(args[1]));
    SortedSet<String> names = classNames(Arrays.copyOfRange(args, 3, args.length));
    Census census = new Census();
    if (args[0].equals("agent")) {
      census.watch();
    }
    List<Class<?>> linked = new ArrayList<>();
    List<String> lines = inspect(names, linked);
    if (args[0].equals("attach")) {
      System.out.println("linked");
      new Scanner(System.in).nextLine();
      census.lookAgainAt(linked);
      lines = inspect(names, new ArrayList<>());
    }
    Files.write(folder.resolve("classes"), lines);
    if (!args[0].equals("plain")) {
      Files.write(folder.resolve("methods"), census.methodsOf(linked));
    }
    ((Runnable) Class.forName(args[2]).getConstructor().newInstance()).run();
  }

  private static SortedSet<String> classNames(String[] jars) throws IOException {
    SortedSet<String> names = new TreeSet<>();
    for (String jar : jars) {
      try (ZipFile zip = new ZipFile(jar)) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          String file = entry.getName();
          // A hyphen marks module-info, package-info and all of META-INF.
          if (file.endsWith(".class") && !file.contains("-")) {
            names.add(file.substring(0, file.length() - ".class".length()).replace('/', '.'));
          }
        }
      }
    }
    return names;
  }

  private static List<String> inspect(SortedSet<String> names, List<Class<?>> linked)
      throws ClassNotFoundException {
    List<String> lines = new ArrayList<>();
    for (String name : names) {
      try {
        Class<?> type = Class.forName(name, false, Corpus.class.getClassLoader());
        lines.add(name + "\tverified\t" + reflect(type).hashCode());
        linked.add(type);
      } catch (LinkageError e) {
        // Which of several missing classes is named depends on the order of methods in memory.
        lines.add(name + "\t" + e.getClass().getSimpleName());
      }
    }
    return lines;
  }

  /** Reflection links the class, and linking verifies it. This is all that serialization hashes. */
  private static SortedSet<String> reflect(Class<?> type) {
    SortedSet<String> seen = new TreeSet<>();
    seen.add(type.getModifiers() + Arrays.toString(type.getInterfaces()));
    for (AnnotatedElement[] members :
        List.of(
            type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())) {
      Arrays.stream(members).map(Object::toString).forEach(seen::add);
    }
    return seen;
  }
}
