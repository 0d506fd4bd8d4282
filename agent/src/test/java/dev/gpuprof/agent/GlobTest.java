package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GlobTest {
  @ParameterizedTest
  @CsvSource({
    "a.B, a/B",
    "a/B, a/B",
    "a.*, a/deep/B",
    "a.B.C, a/B$C",
    "a.B$C, a/B$C",
    "*Model*, a/Model",
    "conv?d, conv2d",
    "x?, x𝒳",
    "<init>, <init>"
  })
  void matches(String glob, String name) {
    assertTrue(Glob.matches(glob, name));
  }

  @ParameterizedTest
  @CsvSource({"B, a/B", "a.B, a/B$C", "a.b, a/B", "a.B, aXB", "a?, a", "[ab], a", "a$B, a/B"})
  void doesNotMatch(String glob, String name) {
    assertFalse(Glob.matches(glob, name));
  }

  @Test
  void agreesWithRegularExpressions() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      String glob = text(random, "ab*?");
      String name = text(random, "ab");
      boolean expected = name.matches(glob.replace('?', '.').replace("*", ".*"));
      assertEquals(expected, Glob.matches(glob, name), glob + " against " + name);
    }
  }

  private static String text(Random random, String alphabet) {
    StringBuilder text = new StringBuilder();
    for (int left = random.nextInt(7); left > 0; left--) {
      text.append(alphabet.charAt(random.nextInt(alphabet.length())));
    }
    return text.toString();
  }
}
