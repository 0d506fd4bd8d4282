package dev.gpuprof.agent;

import dev.gpuprof.hooks.Hooks;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Appends calls of the hooks to a list of instructions. None of them branches. */
final class HookCalls {
  static final String HOOKS = "dev/gpuprof/hooks/Hooks";

  /** The most that a call pushes: a token, a site and a long or double. */
  static final int MAX_STACK = 5;

  private HookCalls() {}

  static boolean hasRegion(MethodNode method) {
    for (AbstractInsnNode at = method.instructions.getFirst(); at != null; at = at.getNext()) {
      if (at instanceof MethodInsnNode && ((MethodInsnNode) at).owner.equals(HOOKS)) {
        return true;
      }
    }
    return false;
  }

  static void enter(InsnList code, PlannedRegion region, int tokenSlot) {
    if (region.name == null) {
      clear(code, tokenSlot);
    } else {
      enter(code, region.step ? "enterStep" : "enter", region.name, tokenSlot);
    }
  }

  static void enterPart(InsnList code, String name, int tokenSlot) {
    enter(code, "enter", name, tokenSlot);
  }

  private static void enter(InsnList code, String hook, String name, int tokenSlot) {
    pushSite(code, name);
    call(code, hook, "(I)J");
    code.add(new VarInsnNode(Opcodes.LSTORE, tokenSlot));
  }

  /** Stores the token that stands for no region. */
  static void clear(InsnList code, int tokenSlot) {
    code.add(new InsnNode(Opcodes.LCONST_0));
    code.add(new VarInsnNode(Opcodes.LSTORE, tokenSlot));
  }

  static void end(InsnList code, int tokenSlot) {
    code.add(new VarInsnNode(Opcodes.LLOAD, tokenSlot));
    call(code, "end", "(J)V");
  }

  static void endWithStep(InsnList code, int tokenSlot) {
    code.add(new VarInsnNode(Opcodes.LLOAD, tokenSlot));
    call(code, "endWithStep", "(J)V");
  }

  /** Leaves the token for a later hook to end. It makes no call, so it needs no stack. */
  static void park(InsnList code, int tokenSlot) {
    code.add(new FieldInsnNode(Opcodes.GETSTATIC, HOOKS, "PARKED", "[J"));
    code.add(parkedCount(Opcodes.GETSTATIC));
    code.add(new IntInsnNode(Opcodes.BIPUSH, Hooks.PARKED_MASK));
    code.add(new InsnNode(Opcodes.IAND));
    code.add(new VarInsnNode(Opcodes.LLOAD, tokenSlot));
    code.add(new InsnNode(Opcodes.LASTORE));
    code.add(parkedCount(Opcodes.GETSTATIC));
    code.add(new InsnNode(Opcodes.ICONST_1));
    code.add(new InsnNode(Opcodes.IADD));
    code.add(parkedCount(Opcodes.PUTSTATIC));
  }

  static void argument(InsnList code, Parameter parameter, int tokenSlot) {
    Type type = parameter.type;
    code.add(new VarInsnNode(Opcodes.LLOAD, tokenSlot));
    pushSite(code, parameter.name);
    code.add(new VarInsnNode(type.getOpcode(Opcodes.ILOAD), parameter.slot));
    switch (type.getSort()) {
      case Type.BYTE:
      case Type.SHORT:
      case Type.INT:
        code.add(new InsnNode(Opcodes.I2L));
        call(code, "argument", "(JIJ)V");
        break;
      case Type.FLOAT:
        code.add(new InsnNode(Opcodes.F2D));
        call(code, "argument", "(JID)V");
        break;
      case Type.ARRAY:
        call(code, "arrayArgument", "(JILjava/lang/Object;)V");
        break;
      default:
        call(code, "argument", "(JI" + type.getDescriptor() + ")V");
        break;
    }
  }

  private static FieldInsnNode parkedCount(int opcode) {
    return new FieldInsnNode(opcode, HOOKS, "parkedCount", "I");
  }

  private static void pushSite(InsnList code, String name) {
    int site = Hooks.site(name);
    code.add(
        site <= Short.MAX_VALUE ? new IntInsnNode(Opcodes.SIPUSH, site) : new LdcInsnNode(site));
  }

  private static void call(InsnList code, String name, String descriptor) {
    code.add(new MethodInsnNode(Opcodes.INVOKESTATIC, HOOKS, name, descriptor, false));
  }
}
