package dev.gpuprof.agent;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a build in its cache for as long as this JVM runs, and removes builds that nobody uses.
 *
 * <p>Each build has a byte of the cache's lock file. A user holds it shared, and a remover holds it
 * alone. Locks may not reach other machines that mount the folder, so a build must also be old.
 */
final class CacheLease {
  static final String STAGING_PREFIX = "unpacking-";

  private static final long KEEP_MILLIS = TimeUnit.DAYS.toMillis(7);

  /** Never closed: closing any descriptor of a file ends all of the process's locks on it. */
  private static final Map<Path, FileChannel> LOCK_FILES = new HashMap<>();

  private CacheLease() {}

  /** Call it before looking at the build's files. It waits for a removal that is under way. */
  static synchronized void take(Path build) {
    try {
      lockFile(build.getParent()).lock(position(build.toFile()), 1, true);
    } catch (OverlappingFileLockException e) {
      // This JVM has it already.
    } catch (IOException e) {
      // The file system is read-only or has no locks, so nobody removes anything from it either.
    }
    build.toFile().setLastModified(System.currentTimeMillis());
  }

  /** Also removes what a JVM left that died while unpacking. */
  static synchronized void removeUnused(Path cache) {
    File[] entries = cache.toFile().listFiles();
    for (File entry : entries == null ? new File[0] : entries) {
      if (isOurs(entry) && isOld(entry)) {
        try (FileLock lock = lockFile(cache).tryLock(position(entry), 1, false)) {
          if (lock != null && isOld(entry)) {
            remove(entry);
          }
        } catch (IOException | OverlappingFileLockException e) {
          // It may be in use.
        }
      }
    }
  }

  private static FileChannel lockFile(Path cache) throws IOException {
    FileChannel channel = LOCK_FILES.get(cache);
    if (channel == null) {
      channel = new RandomAccessFile(cache.resolve("lock").toFile(), "rw").getChannel();
      LOCK_FILES.put(cache, channel);
    }
    return channel;
  }

  /** Every release must give the same answer. */
  private static long position(File build) {
    return build.getName().hashCode() & Integer.MAX_VALUE;
  }

  private static boolean isOurs(File entry) {
    String name = entry.getName();
    return (isHash(name) || name.startsWith(STAGING_PREFIX))
        && !Files.isSymbolicLink(entry.toPath());
  }

  private static boolean isHash(String name) {
    for (char digit : name.toCharArray()) {
      if (Character.digit(digit, 16) < 0) {
        return false;
      }
    }
    return name.length() == 24;
  }

  private static boolean isOld(File entry) {
    return System.currentTimeMillis() - entry.lastModified() > KEEP_MILLIS;
  }

  private static void remove(File folder) {
    File[] files = folder.listFiles();
    if (files != null) {
      for (File file : files) {
        file.delete();
      }
      folder.delete();
    }
  }
}
