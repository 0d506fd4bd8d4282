package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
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
    first = root.resolve("home/first");
    second = root.resolve("second");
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
    Files.createDirectories(first.getParent());
    Files.createSymbolicLink(first, root);
    assertEquals(second.resolve("abc"), unpack());
  }

  @Test
  void usesANewTemporaryFolderIfEveryCacheIsSomeoneElses() throws Exception {
    Path folder = new NativeCache(source, List.of(first, second), root, uid + 1).unpack();
    assertTrue(folder.getParent().getFileName().toString().startsWith("gpuprof-cache-"));
    assertEquals("library", Files.readString(folder.resolve("library")));
  }

  @Test
  void namesThePlaceAndTheFixIfNothingIsWritable() throws Exception {
    Path file = Files.createFile(root.resolve("file"));
    NativeCache cache = new NativeCache(source, List.of(file.resolve("cache")), file, uid);
    String message = assertThrows(SetupException.class, cache::unpack).getMessage();
    assertTrue(message.contains(file.toString()) && message.contains("XDG_CACHE_HOME"), message);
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
    assertEquals(List.of("abc"), List.of(first.toFile().list()));
  }

  private Path unpack() throws SetupException {
    return new NativeCache(source, List.of(first, second), root, uid).unpack();
  }
}
