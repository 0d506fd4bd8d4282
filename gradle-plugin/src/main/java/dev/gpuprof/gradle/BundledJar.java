package dev.gpuprof.gradle;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.UUID;
import org.gradle.api.GradleException;
import org.gradle.api.Project;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.Provider;
import org.gradle.api.provider.ValueSource;
import org.gradle.api.provider.ValueSourceParameters;

/**
 * Unpacks a jar that the plugin carries. Not for use by builds.
 *
 * <p>A task would do this too late for an IDE's import, and {@code clean} would undo it. Gradle
 * asks a value source again when it reuses the configuration cache, so a deleted jar comes back.
 */
public abstract class BundledJar implements ValueSource<File, BundledJar.Parameters> {
  /** Where the jar goes. */
  public interface Parameters extends ValueSourceParameters {
    /** Its name is that of the resource. */
    Property<File> getFile();
  }

  static Provider<File> agent(Project project) {
    return named(project, "gpuprof-agent.jar");
  }

  static Provider<File> annotations(Project project) {
    return named(project, "gpuprof-annotations.jar");
  }

  /** One path for all the projects of a build, so that a class path has the jar once. */
  private static Provider<File> named(Project project, String name) {
    String version = BundledJar.class.getPackage().getImplementationVersion();
    File file = new File(project.getRootDir(), ".gradle/gpuprof/" + version + "/" + name);
    return project
        .getProviders()
        .of(BundledJar.class, of -> of.getParameters().getFile().set(file));
  }

  @Override
  public File obtain() {
    Path file = getParameters().getFile().get().toPath();
    try {
      byte[] content = read(file.getFileName().toString());
      if (!Files.exists(file) || !Arrays.equals(content, Files.readAllBytes(file))) {
        replace(file, content);
      }
    } catch (IOException e) {
      throw new GradleException("gpuprof can't write " + file + ". Make its folder writable.", e);
    }
    return file.toFile();
  }

  private static byte[] read(String name) throws IOException {
    // The suffix keeps Gradle from instrumenting the classes of a nested jar.
    URLConnection connection = BundledJar.class.getResource(name + ".bin").openConnection();
    // The JDK's cache would keep the plugin's jar open in the daemon, past a rebuild.
    connection.setUseCaches(false);
    try (InputStream in = connection.getInputStream()) {
      return in.readAllBytes();
    }
  }

  /** In one step, because another task or build may be reading the file. */
  private static void replace(Path file, byte[] content) throws IOException {
    Files.createDirectories(file.getParent());
    Path partial = file.resolveSibling(UUID.randomUUID() + ".partial");
    try {
      Files.write(partial, content);
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }
}
