package dev.gpuprof.agent;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.StringJoiner;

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

  private final Source source;
  private final List<CachePlace> places;

  NativeCache(Source source, List<CachePlace> places) {
    this.source = source;
    this.places = places;
  }

  static NativeCache forThisUser(Source source) {
    return new NativeCache(source, CachePlace.forThisUser());
  }

  /** Returns the real path of a folder that holds every file, ready to run. */
  Path unpack() throws SetupException {
    StringJoiner failures = new StringJoiner("; ");
    for (CachePlace place : places) {
      try {
        return unpackInto(place.claim());
      } catch (IOException e) {
        failures.add(place + ": " + reason(e));
      } catch (InvalidPathException e) {
        failures.add(place + ": its name is not in the locale's character set");
      }
    }
    throw new SetupException(
        "cannot unpack the native files ("
            + failures
            + "). Set "
            + CachePlace.VARIABLE
            + " to a writable folder that is not mounted noexec.");
  }

  private Path unpackInto(Path cache) throws IOException {
    Path folder = cache.resolve(source.hash());
    CacheLease.take(folder);
    if (isWhole(folder)) {
      return folder;
    }
    // Only a new build adds to the cache, so other starts need not pay for this.
    CacheLease.removeUnused(cache);
    Path staging = Files.createTempDirectory(cache, CacheLease.STAGING_PREFIX);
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
      Files.setPosixFilePermissions(file, CachePlace.OWNER_ONLY);
      if (!Files.isExecutable(file)) {
        throw new IOException("mounted noexec");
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

  /** The message of a file exception is mostly a path, which the caller gives in short. */
  private static String reason(IOException e) {
    if (e instanceof AccessDeniedException) {
      return "Permission denied";
    }
    if (e instanceof NoSuchFileException) {
      return "No such folder";
    }
    String reason = e instanceof FileSystemException ? ((FileSystemException) e).getReason() : null;
    return reason != null ? reason : e.getMessage();
  }
}
