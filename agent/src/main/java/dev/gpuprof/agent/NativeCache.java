package dev.gpuprof.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Puts the native files on disk, in a folder that only this user can change.
 *
 * <p>Nothing here is deleted at exit: CUDA opens the library by its path at any time, and the
 * command runs after the last Java code. A folder named after the content is reused instead.
 */
final class NativeCache {
  /** The files to unpack. */
  interface Source {
    String[] names();

    String hash();

    long size(String name);

    InputStream open(String name) throws IOException;
  }

  private static final int GROUP_AND_OTHERS = 0077;

  private final Source source;
  private final List<Path> caches;
  private final Path temporary;
  private final int uid;

  /** Tries each of {@code caches}, then a new folder under {@code temporary}. */
  NativeCache(Source source, List<Path> caches, Path temporary, int uid) {
    this.source = source;
    this.caches = caches;
    this.temporary = temporary;
    this.uid = uid;
  }

  static NativeCache forThisUser(Source source) {
    List<Path> caches = new ArrayList<>();
    String cacheHome = System.getenv("XDG_CACHE_HOME");
    if (cacheHome != null && cacheHome.startsWith("/")) {
      caches.add(Path.of(cacheHome, "gpuprof"));
    }
    // For a user without an account entry, as in many containers, this is "?".
    File home = new File(System.getProperty("user.home"));
    if (home.isAbsolute() && home.isDirectory()) {
      caches.add(home.toPath().resolve(".cache/gpuprof"));
    }
    int uid = currentUid();
    Path temporary = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    caches.add(temporary.resolve("gpuprof-cache-" + uid));
    return new NativeCache(source, caches, temporary, uid);
  }

  /** Returns the real path of a folder that holds every file, ready to run. */
  Path unpack() throws SetupException {
    StringBuilder failures = new StringBuilder();
    for (Path cache : caches) {
      try {
        claim(cache);
        return unpackInto(cache);
      } catch (IOException e) {
        failures.append(failures.length() == 0 ? "" : "; ").append(describe(e));
      }
    }
    Path own = null;
    try {
      own = Files.createTempDirectory(temporary, "gpuprof-cache-");
      return unpackInto(own);
    } catch (IOException e) {
      if (own != null) {
        own.toFile().delete();
      }
      throw new SetupException(
          "cannot unpack the native files ("
              + failures
              + "). Set XDG_CACHE_HOME to a writable folder that is not mounted noexec.");
    }
  }

  /** Creates the cache, or makes sure that nobody else could have put code into it. */
  private void claim(Path cache) throws IOException {
    if (!cache.toFile().exists()) {
      Files.createDirectories(cache.getParent());
      try {
        Files.createDirectory(cache, PosixFilePermissions.asFileAttribute(ownerOnly()));
      } catch (FileAlreadyExistsException e) {
        // Another JVM was faster. The check below decides.
      }
    }
    int owner = (Integer) Files.getAttribute(cache, "unix:uid", LinkOption.NOFOLLOW_LINKS);
    int mode = (Integer) Files.getAttribute(cache, "unix:mode", LinkOption.NOFOLLOW_LINKS);
    if (owner != uid || (mode & GROUP_AND_OTHERS) != 0) {
      throw new IOException(cache + " is not private to this user");
    }
  }

  private Path unpackInto(Path cache) throws IOException {
    Path folder = cache.toRealPath().resolve(source.hash());
    if (isWhole(folder)) {
      return folder;
    }
    Path staging = Files.createTempDirectory(cache, "unpacking-");
    try {
      for (String name : source.names()) {
        write(name, staging.resolve(name));
      }
      publish(staging, folder);
    } finally {
      for (String name : source.names()) {
        Files.deleteIfExists(staging.resolve(name));
      }
      Files.deleteIfExists(staging);
    }
    return folder;
  }

  private void write(String name, Path file) throws IOException {
    try (FileOutputStream out = new FileOutputStream(file.toFile());
        InputStream in = source.open(name)) {
      Files.setPosixFilePermissions(file, ownerOnly());
      if (!Files.isExecutable(file)) {
        throw new IOException(file.getParent().getParent() + " is mounted noexec");
      }
      in.transferTo(out);
      // Later runs check only the size, which a crash could leave right with the content missing.
      out.getFD().sync();
    }
  }

  private void publish(Path staging, Path folder) throws IOException {
    try {
      Files.move(staging, folder, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      // Another JVM was faster, or a cleaner has removed a part. A whole file may be in use.
      for (String name : source.names()) {
        if (!isWhole(folder, name)) {
          Files.move(staging.resolve(name), folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        }
      }
    }
  }

  private boolean isWhole(Path folder) {
    for (String name : source.names()) {
      if (!isWhole(folder, name)) {
        return false;
      }
    }
    return true;
  }

  private boolean isWhole(Path folder, String name) {
    File file = folder.resolve(name).toFile();
    return file.length() == source.size(name) && file.canExecute();
  }

  private static Set<PosixFilePermission> ownerOnly() {
    return PosixFilePermissions.fromString("rwx------");
  }

  /** Returns -1, which owns no folder, if the system does not tell. */
  private static int currentUid() {
    try {
      return (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    } catch (IOException e) {
      return -1;
    }
  }

  /** The message of most file exceptions is only the path: the class is the reason. */
  private static String describe(IOException e) {
    return e.getClass() == IOException.class
        ? e.getMessage()
        : e.getClass().getSimpleName() + ": " + e.getMessage();
  }
}
