package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

class ClassHeaderTest {
  interface Annotated {
    @GpuRegion
    void run();
  }

  @Test
  void agreesWithAsmOnEveryClassOfJavaBase() throws IOException {
    Path base = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules/java.base");
    List<Path> files;
    try (Stream<Path> all = Files.walk(base)) {
      files = all.filter(file -> file.toString().endsWith(".class")).collect(Collectors.toList());
    }
    assertTrue(files.size() > 1000);
    for (Path file : files) {
      byte[] bytes = Files.readAllBytes(file);
      ClassReader reader = new ClassReader(bytes);
      List<String> supertypes = new ArrayList<>(List.of(reader.getInterfaces()));
      if (reader.getSuperName() != null) {
        supertypes.add(0, reader.getSuperName());
      }
      ClassHeader header = new ClassHeader(bytes);
      assertEquals(reader.getClassName(), header.name);
      assertEquals(supertypes, List.of(header.supertypes));
      assertFalse(header.mentionsAnnotation);
    }
  }

  @Test
  void findsTheAnnotationInAClassOfAnyVersion() throws IOException {
    byte[] bytes = ClassFiles.of(Annotated.class);
    bytes[7] = (byte) 200;
    assertTrue(new ClassHeader(bytes).mentionsAnnotation);
  }

  @Test
  void decodesNamesOutsideAscii() throws IOException {
    ClassWriter writer = new ClassWriter(0);
    writer.visit(Opcodes.V11, 0, "模型/𝒳", null, "Größe", null);
    ClassHeader header = new ClassHeader(writer.toByteArray());
    assertEquals("模型/𝒳", header.name);
    assertEquals(List.of("Größe"), List.of(header.supertypes));
  }

  @Test
  void namesAnUnknownKindOfConstant() throws IOException {
    byte[] bytes = ClassFiles.of(Annotated.class);
    bytes[10] = 99;
    IOException refusal = assertThrows(IOException.class, () -> new ClassHeader(bytes));
    assertTrue(refusal.getMessage().endsWith("unknown kind 99"));
  }
}
