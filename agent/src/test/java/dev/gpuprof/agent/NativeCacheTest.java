package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gpuprof.agent.CachePlace.Kind;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeCacheTest {
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(CachePlace.OWNER_ONLY);

  private final AtomicInteger reads = new AtomicInteger();

  /** Each file holds its own name. */
  private final NativeCache.Source source =
      new NativeCache.Source() {
        @Override
        public String[] names() {
          return new String[] {"library", "command"};
        }

        @Override
        public String hash() {
          return "abc";
        }

        @Override
        public long size(String name) {
          return name.length();
        }

        @Override
        public InputStream open(String name) {
          reads.incrementAndGet();
          return new ByteArrayInputStream(name.getBytes(StandardCharsets.UTF_8));
        }
      };

  private Path root;
  private Path first;
  private Path second;
  private int uid;

  @BeforeEach
  void chooseFolders(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    first = root.resolve("home/first/gpuprof");
    second = root.resolve("second/gpuprof");
    uid = (Integer) Files.getAttribute(root, "unix:uid");
  }

  @Test
  void unpacksOnceIntoAnOwnerOnlyFolder() throws Exception {
    assertEquals(first.resolve("abc"), unpack());
    assertEquals(first.resolve("abc"), unpack());
    assertEquals(2, reads.get());
    assertEquals("command", Files.readString(first.resolve("abc/command")));
    assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(first)));
  }

  @Test
  void repairsADamagedFileAndLeavesTheWholeOneInPlace() throws Exception {
    Path folder = unpack();
    Object inode = Files.getAttribute(folder.resolve("library"), "unix:ino");
    Files.writeString(folder.resolve("command"), "cut");
    assertEquals(folder, unpack());
    assertEquals("command", Files.readString(folder.resolve("command")));
    assertEquals(inode, Files.getAttribute(folder.resolve("library"), "unix:ino"));
  }

  @Test
  void passesOverACacheThatOthersCanWrite() throws Exception {
    unpack();
    Files.setPosixFilePermissions(first, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertEquals(second.resolve("abc"), unpack());
  }

  @Test
  void passesOverALink() throws Exception {
    Files.createDirectories(first.getParent(), PRIVATE);
    Files.createSymbolicLink(first, root);
    assertEquals(second.resolve("abc"), unpack());
  }

  @Test
  void makesNothingBelowAFolderThatOthersCanWrite() throws Exception {
    Path home = Files.createDirectory(root.resolve("home"));
    Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxrwx---"));
    assertEquals(second.resolve("abc"), unpack());
    assertFalse(Files.exists(first.getParent()));
  }

  @Test
  void trustsTheFoldersAboveAChosenPlace() throws Exception {
    Path open = Files.createDirectory(root.resolve("open"));
    Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxrwxrwx"));
    assertThrows(SetupException.class, () -> unpackInto(open, Kind.SHARED));
    assertEquals(open.resolve("gpuprof-cache-" + uid + "/abc"), unpackInto(open, Kind.CHOSEN));
  }

  @Test
  void keepsToOneOtherNameIfTheUsualOneIsTaken() throws Exception {
    Files.createFile(root.resolve("gpuprof-cache-" + uid), PRIVATE);
    Path folder = unpackInto(root, Kind.SHARED);
    assertEquals("library", Files.readString(folder.resolve("library")));
    assertEquals(folder, unpackInto(root, Kind.SHARED));
  }

  @Test
  void namesThePlaceAndTheFixIfNothingIsWritable() throws Exception {
    Path file = Files.createFile(root.resolve("file"));
    String message =
        assertThrows(SetupException.class, () -> unpackInto(file, Kind.CHOSEN)).getMessage();
    assertTrue(message.contains(file + ": ") && message.contains("GPUPROF_CACHE_DIR"), message);
  }

  @Test
  void racingCallersShareOneFolderAndLeaveNothingElse() throws Exception {
    int callers = 8;
    CyclicBarrier start = new CyclicBarrier(callers);
    Callable<Path> caller =
        () -> {
          start.await();
          return unpack();
        };
    ExecutorService pool = Executors.newFixedThreadPool(callers);
    for (Future<Path> result : pool.invokeAll(Collections.nCopies(callers, caller))) {
      assertEquals(first.resolve("abc"), result.get());
    }
    pool.shutdown();
    assertEquals(Set.of("abc", "lock"), Set.of(first.toFile().list()));
  }

  private Path unpack() throws SetupException {
    CachePlace preferred = new CachePlace(first.getParent().toString(), Kind.PERSONAL, uid);
    CachePlace other = new CachePlace(second.getParent().toString(), Kind.PERSONAL, uid);
    return new NativeCache(source, List.of(preferred, other)).unpack();
  }

  private Path unpackInto(Path parent, Kind kind) throws SetupException {
    return new NativeCache(source, List.of(new CachePlace(parent.toString(), kind, uid))).unpack();
  }
}
