package dev.gpuprof.agent;

import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Rewrites the planned methods and copies the others byte for byte. It adds no member, so
 * reflection, serialization and retransformation see the class that was compiled.
 */
final class ClassRewriter extends ClassVisitor {
  /** HotSpot only interprets a method of more bytes. */
  private static final int LARGEST_COMPILED = 8000;

  private final Reader reader;
  private final Map<String, PlannedRegion> regions;
  private final List<String> outgrown;
  private String owner;
  private boolean hasFrames;

  private ClassRewriter(
      Reader reader, ClassVisitor next, Map<String, PlannedRegion> regions, List<String> outgrown) {
    super(Opcodes.ASM9, next);
    this.reader = reader;
    this.outgrown = outgrown;
    this.regions = regions;
  }

  /** Adds to {@code outgrown} the methods that their regions make too large to be compiled. */
  static byte[] rewrite(byte[] bytes, Map<String, PlannedRegion> regions, List<String> outgrown) {
    Reader reader = new Reader(bytes);
    // ASM must not compute frames: it would load classes to do so.
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new ClassRewriter(reader, writer, regions, outgrown), ClassReader.EXPAND_FRAMES);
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
        LabelNode end = new LabelNode();
        instructions.add(end);
        accept(next);
        if (reader.lastOffset < LARGEST_COMPILED && end.getLabel().getOffset() > LARGEST_COMPILED) {
          outgrown.add(name);
        }
      }
    };
  }

  private static final class Reader extends ClassReader {
    /** Of the last instruction that was read, in its method. */
    int lastOffset;

    Reader(byte[] bytes) {
      super(bytes);
    }

    @Override
    protected void readBytecodeInstructionOffset(int offset) {
      lastOffset = offset;
    }
  }
}
