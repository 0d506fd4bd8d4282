package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gpuprof.hooks.Hooks;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

class BridgeRewriterTest {
  /** A bridge from a later version: one method is new, and one has changed its parameters. */
  static class Later {
    static void mark(String name) {}

    static void step(int count) {}

    static void unheardOf() {}
  }

  @Test
  void everyMethodOfTheBridgeIsKnownAndHasAHook() throws ClassNotFoundException {
    assertEquals(BridgeRewriter.SIGNATURES, signatures(Class.forName("dev.gpuprof.AgentBridge")));
    assertTrue(signatures(Hooks.class).containsAll(BridgeRewriter.SIGNATURES));
  }

  @Test
  void unknownMethodsStayInert() throws Exception {
    ClassNode rewritten = new ClassNode();
    new ClassReader(BridgeRewriter.rewrite(ClassFiles.of(Later.class))).accept(rewritten, 0);
    assertFalse(rewritten.methods.isEmpty());
    for (MethodNode method : rewritten.methods) {
      assertEquals(method.name.equals("mark"), HookCalls.hasRegion(method), method.name);
    }
  }

  private static Set<String> signatures(Class<?> type) {
    return Arrays.stream(type.getDeclaredMethods())
        .map((Method method) -> method.getName() + Type.getMethodDescriptor(method))
        .collect(Collectors.toSet());
  }
}
