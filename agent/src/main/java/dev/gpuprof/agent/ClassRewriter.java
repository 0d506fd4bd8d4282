package dev.gpuprof.agent;

import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites the planned methods and copies the others byte for byte. It adds no member, so
 * reflection, serialization and retransformation see the class that was compiled.
 */
final class ClassRewriter extends ClassVisitor {
  private final Map<String, PlannedRegion> regions;
  private String owner;
  private boolean hasFrames;

  private ClassRewriter(ClassVisitor next, Map<String, PlannedRegion> regions) {
    super(Opcodes.ASM9, next);
    this.regions = regions;
  }

  static byte[] rewrite(byte[] bytes, Map<String, PlannedRegion> regions) {
    ClassReader reader = new ClassReader(bytes);
    // ASM must not compute frames: it would load classes to do so.
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new ClassRewriter(writer, regions), ClassReader.EXPAND_FRAMES);
    return writer.toByteArray();
  }

  @Override
  public void visit(
      int version, int access, String name, String generics, String parent, String[] interfaces) {
    owner = name;
    hasFrames = (version & 0xFFFF) >= Opcodes.V1_6;
    super.visit(version, access, name, generics, parent, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String generics, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, generics, exceptions);
    PlannedRegion region = regions.get(name + descriptor);
    if (region == null) {
      return next;
    }
    return new MethodNode(Opcodes.ASM9, access, name, descriptor, generics, exceptions) {
      @Override
      public void visitEnd() {
        // Another agent may redefine a class with bytes that have been through here.
        if (!HookCalls.hasRegion(this)) {
          new MethodRewriter(owner, this, region, hasFrames).rewrite();
        }
        accept(next);
      }
    };
  }
}
