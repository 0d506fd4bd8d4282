package dev.gpuprof.agent;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Turns one method into the equivalent of:
 *
 * <pre>
 * long token = Hooks.enter(site);
 * try {
 *   Hooks.argument(token, key, value); ...
 *   body
 * } finally {
 *   try { Hooks.end(token); } catch (StackOverflowError e) { park the token }
 * }
 * </pre>
 *
 * <p>The inner catch keeps a method that has done its work from failing at the last moment. In a
 * constructor all this starts after {@code super(...)}: the verifier allows no handler around that
 * call, so a region that began earlier would stay open if it threw.
 *
 * <p>A part is a region around one call in the body. If that call throws, the part ends with the
 * method or at the next part: a handler of its own would need the types of all the variables.
 */
final class MethodRewriter {
  private static final String OVERFLOW = "java/lang/StackOverflowError";
  private static final Type THROWABLE = Type.getObjectType("java/lang/Throwable");
  private static final int MAX_SLOTS = 0xFFFF;

  private final MethodNode method;
  private final InsnList code;
  private final PlannedRegion region;
  private final boolean hasFrames;
  private final Type result;

  /** Null unless the method is a constructor. */
  private final ConstructorFlow flow;

  /** The first slot after the method's own. */
  private final int tokenSlot;

  /** The next, if the region has parts: the token of the one that is open, or 0. */
  private final int partSlot;

  /** The frame types of the slots from {@link #tokenSlot} on that hold a value throughout. */
  private final List<Object> addedLocals = new ArrayList<>();

  /** After those: holds the result or the exception while the region ends. */
  private int spareSlot;

  private final LabelNode onThrow = new LabelNode();
  private final LabelNode onOverflowAtReturn = new LabelNode();

  /** The start of the current run of instructions that {@link #onThrow} covers, or null. */
  private LabelNode coveredFrom;

  private boolean coversAny;
  private boolean returns;

  MethodRewriter(String owner, MethodNode method, PlannedRegion region, boolean hasFrames) {
    this.method = method;
    this.code = method.instructions;
    this.region = region;
    this.hasFrames = hasFrames;
    this.result = Type.getReturnType(method.desc);
    this.flow = method.name.equals("<init>") ? new ConstructorFlow(owner, method) : null;
    this.tokenSlot = method.maxLocals;
    this.partSlot = tokenSlot + 2;
    this.spareSlot = tokenSlot + 2;
    addedLocals.add(Opcodes.LONG);
    if (hasParts()) {
      spareSlot += 2;
      addedLocals.add(Opcodes.LONG);
    }
  }

  void rewrite() {
    AbstractInsnNode[] original = code.toArray();
    List<Parameter> parameters = region.args ? Parameter.recordable(method) : List.of();
    if (flow == null) {
      code.insert(entry(parameters));
    } else {
      parameters = saveForLater(parameters);
    }
    for (int i = 0; i < original.length; i++) {
      rewrite(i, original[i], parameters);
    }
    code.add(stopCovering());
    addHandlers();

    method.maxLocals = spareSlot + 2;
    method.maxStack += HookCalls.MAX_STACK;
    if (method.maxLocals > MAX_SLOTS || method.maxStack > MAX_SLOTS) {
      throw new IllegalArgumentException(method.name + " has no room for another variable");
    }
  }

  private void rewrite(int index, AbstractInsnNode instruction, List<Parameter> parameters) {
    int opcode = instruction.getOpcode();
    if (instruction instanceof FrameNode) {
      FrameNode frame = (FrameNode) instruction;
      frame.local = withAddedLocals(frame.local);
    } else if (opcode < 0) {
      return;
    } else if (flow != null && !flow.isInitializedAt(index)) {
      code.insertBefore(instruction, stopCovering());
      if (flow.initializes(index, instruction)) {
        code.insert(instruction, entry(parameters));
      }
    } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) {
      code.insertBefore(instruction, stopCovering());
      code.insertBefore(instruction, exit(result, region.endsStep, onOverflowAtReturn));
      returns = true;
    } else {
      code.insertBefore(instruction, startCovering());
      if (instruction instanceof MethodInsnNode) {
        surroundIfPart((MethodInsnNode) instruction);
      }
    }
  }

  private boolean hasParts() {
    return !region.parts.isEmpty();
  }

  private void surroundIfPart(MethodInsnNode call) {
    String name = region.partAround(call.name + call.desc);
    if (name != null) {
      InsnList before = endPart();
      HookCalls.enterPart(before, name, partSlot);
      code.insertBefore(call, before);
      code.insert(call, endPart());
    }
  }

  private InsnList endPart() {
    InsnList end = new InsnList();
    HookCalls.end(end, partSlot);
    HookCalls.clear(end, partSlot);
    return end;
  }

  /** A constructor may overwrite its parameters before the region begins, so it gets copies. */
  private List<Parameter> saveForLater(List<Parameter> parameters) {
    InsnList prologue = new InsnList();
    // With a value from the start, the token fits every frame.
    HookCalls.clear(prologue, tokenSlot);
    List<Parameter> copies = new ArrayList<>();
    for (Parameter parameter : parameters) {
      Type type = parameter.type;
      prologue.add(new VarInsnNode(type.getOpcode(Opcodes.ILOAD), parameter.slot));
      prologue.add(new VarInsnNode(type.getOpcode(Opcodes.ISTORE), spareSlot));
      copies.add(new Parameter(parameter.name, type, spareSlot));
      addedLocals.add(frameType(type));
      spareSlot += type.getSize();
    }
    code.insert(prologue);
    return copies;
  }

  private InsnList entry(List<Parameter> parameters) {
    InsnList entry = new InsnList();
    if (hasParts()) {
      HookCalls.clear(entry, partSlot);
    }
    HookCalls.enter(entry, region, tokenSlot);
    for (Parameter parameter : parameters) {
      entry.add(startCovering());
      HookCalls.argument(entry, parameter, tokenSlot);
    }
    return entry;
  }

  /** Ends the region, and leaves the value on top of the stack as it was. */
  private InsnList exit(Type value, boolean endsStep, LabelNode onOverflow) {
    InsnList exit = new InsnList();
    LabelNode from = new LabelNode();
    LabelNode to = new LabelNode();
    moveSpare(exit, value, Opcodes.ISTORE);
    exit.add(from);
    if (hasParts()) {
      exit.add(endPart());
    }
    if (endsStep) {
      HookCalls.endWithStep(exit, tokenSlot);
    } else {
      HookCalls.end(exit, tokenSlot);
    }
    exit.add(to);
    moveSpare(exit, value, Opcodes.ILOAD);
    // First in the table, because the method's own handlers may cover a return.
    method.tryCatchBlocks.add(0, new TryCatchBlockNode(from, to, onOverflow, OVERFLOW));
    return exit;
  }

  private InsnList startCovering() {
    InsnList label = new InsnList();
    if (coveredFrom == null) {
      coveredFrom = new LabelNode();
      label.add(coveredFrom);
    }
    return label;
  }

  private InsnList stopCovering() {
    InsnList label = new InsnList();
    if (coveredFrom != null) {
      LabelNode to = new LabelNode();
      label.add(to);
      // Last in the table, so that the method's own handlers come first.
      method.tryCatchBlocks.add(new TryCatchBlockNode(coveredFrom, to, onThrow, null));
      coveredFrom = null;
      coversAny = true;
    }
    return label;
  }

  private void addHandlers() {
    if (coversAny) {
      LabelNode onOverflowAtThrow = new LabelNode();
      startHandler(onThrow, Type.VOID_TYPE, THROWABLE.getInternalName());
      code.add(exit(THROWABLE, false, onOverflowAtThrow));
      code.add(new InsnNode(Opcodes.ATHROW));
      addOverflowHandler(onOverflowAtThrow, THROWABLE, Opcodes.ATHROW);
    }
    if (returns) {
      addOverflowHandler(onOverflowAtReturn, result, result.getOpcode(Opcodes.IRETURN));
    }
  }

  /** Drops the error, and leaves the method as it was about to. */
  private void addOverflowHandler(LabelNode label, Type spare, int leave) {
    startHandler(label, spare, OVERFLOW);
    code.add(new InsnNode(Opcodes.POP));
    if (hasParts()) {
      HookCalls.park(code, partSlot);
    }
    HookCalls.park(code, tokenSlot);
    moveSpare(code, spare, Opcodes.ILOAD);
    code.add(new InsnNode(leave));
  }

  /** The frame claims none of the method's own variables, so it fits wherever a throw happens. */
  private void startHandler(LabelNode label, Type spare, String caught) {
    code.add(label);
    if (hasFrames) {
      List<Object> locals = withAddedLocals(List.of());
      if (spare.getSort() != Type.VOID) {
        locals.add(frameType(spare));
      }
      code.add(
          new FrameNode(Opcodes.F_NEW, locals.size(), locals.toArray(), 1, new Object[] {caught}));
    }
  }

  private void moveSpare(InsnList list, Type type, int intOpcode) {
    if (type.getSort() != Type.VOID) {
      list.add(new VarInsnNode(type.getOpcode(intOpcode), spareSlot));
    }
  }

  private List<Object> withAddedLocals(List<Object> own) {
    List<Object> locals = new ArrayList<>(own);
    int slots = 0;
    for (Object type : own) {
      slots += Opcodes.LONG.equals(type) || Opcodes.DOUBLE.equals(type) ? 2 : 1;
    }
    for (; slots < tokenSlot; slots++) {
      locals.add(Opcodes.TOP);
    }
    locals.addAll(addedLocals);
    return locals;
  }

  private static Object frameType(Type type) {
    switch (type.getSort()) {
      case Type.LONG:
        return Opcodes.LONG;
      case Type.FLOAT:
        return Opcodes.FLOAT;
      case Type.DOUBLE:
        return Opcodes.DOUBLE;
      case Type.ARRAY:
      case Type.OBJECT:
        return type.getInternalName();
      default:
        return Opcodes.INTEGER;
    }
  }
}
