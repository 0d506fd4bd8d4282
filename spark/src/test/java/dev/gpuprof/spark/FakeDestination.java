package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;

/** Keeps files in the order of their arrival, and fails a test that changes one. */
final class FakeDestination implements Destination {
  final Map<String, String> files = new LinkedHashMap<>();

  /** This file arrives, and its answer is lost once. */
  String losesAnswerFor;

  @Override
  public void put(String name, InputStream content, long length) throws IOException {
    String text = new String(content.readNBytes((int) length), StandardCharsets.UTF_8);
    assertEquals(files.computeIfAbsent(name, key -> text), text);
    if (name.equals(losesAnswerFor)) {
      losesAnswerFor = null;
      throw new IOException("no answer");
    }
  }
}
