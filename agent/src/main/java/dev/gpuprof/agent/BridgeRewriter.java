package dev.gpuprof.agent;

import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Connects a copy of the API to the agent: each inert method calls its namesake in the hooks. */
final class BridgeRewriter extends ClassVisitor {
  static final String BRIDGE = "dev/gpuprof/AgentBridge";

  /** Released jars depend on these: add to the list, but never change an entry. */
  static final Set<String> SIGNATURES =
      Set.of(
          "present()Z",
          "begin(Ljava/lang/String;)J",
          "end(J)V",
          "mark(Ljava/lang/String;)V",
          "counter(Ljava/lang/String;J)V",
          "step()V",
          "span(Ljava/lang/String;JJ)V",
          "setRecording(Z)V",
          "handOff()Ljava/lang/Object;",
          "adopt(Ljava/lang/Object;)J",
          "ask(Ljava/lang/String;)[Ljava/lang/String;");

  private BridgeRewriter(ClassVisitor next) {
    super(Opcodes.ASM9, next);
  }

  static byte[] rewrite(byte[] bytes) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new BridgeRewriter(writer), 0);
    return writer.toByteArray();
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String generics, String[] exceptions) {
    MethodVisitor method = super.visitMethod(access, name, descriptor, generics, exceptions);
    if ((access & Opcodes.ACC_STATIC) == 0 || !SIGNATURES.contains(name + descriptor)) {
      return method;
    }
    method.visitCode();
    int slot = 0;
    for (Type parameter : Type.getArgumentTypes(descriptor)) {
      method.visitVarInsn(parameter.getOpcode(Opcodes.ILOAD), slot);
      slot += parameter.getSize();
    }
    method.visitMethodInsn(Opcodes.INVOKESTATIC, HookCalls.HOOKS, name, descriptor, false);
    Type result = Type.getReturnType(descriptor);
    method.visitInsn(result.getOpcode(Opcodes.IRETURN));
    method.visitMaxs(Math.max(slot, result.getSize()), slot);
    method.visitEnd();
    return null;
  }
}
