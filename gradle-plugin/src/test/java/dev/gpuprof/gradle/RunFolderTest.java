package dev.gpuprof.gradle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunFolderTest {
  @Test
  void isPrivateAndNotMadeThroughTheLinkNamedLatest(@TempDir Path parent, @TempDir Path elsewhere)
      throws IOException {
    Path latest = Files.createSymbolicLink(parent.resolve("latest"), elsewhere);
    Path run = RunFolder.createIn(parent);
    assertEquals("rwx------", PosixFilePermissions.toString(Files.getPosixFilePermissions(run)));
    assertEquals(run.toRealPath(), latest.toRealPath());
    assertEquals(0, elsewhere.toFile().list().length);
  }
}
