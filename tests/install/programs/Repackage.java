import java.io.File;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** Makes a fat jar as Spring Boot's Maven plugin does. Usage: Repackage JAR LIBRARY... */
public final class Repackage {
  public static void main(String[] args) throws Exception {
    new Repackager(new File(args[0]))
        .repackage(
            callback -> {
              for (int i = 1; i < args.length; i++) {
                callback.library(
                    new Library(
                        null, new File(args[i]), LibraryScope.COMPILE, null, false, false, true));
              }
            });
  }
}
