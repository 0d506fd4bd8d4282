package dev.gpuprof.agent;

import java.io.IOException;
import java.io.InputStream;

final class ClassFiles {
  private ClassFiles() {}

  static byte[] of(Class<?> type) throws IOException {
    String resource = "/" + type.getName().replace('.', '/') + ".class";
    try (InputStream in = type.getResourceAsStream(resource)) {
      return in.readAllBytes();
    }
  }
}
