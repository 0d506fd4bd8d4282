package dev.gpuprof.agent;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.BasicInterpreter;
import org.objectweb.asm.tree.analysis.BasicValue;
import org.objectweb.asm.tree.analysis.Frame;
import org.objectweb.asm.tree.analysis.Interpreter;

/**
 * Finds a constructor's calls of {@code super(...)} or {@code this(...)}, and the code that runs
 * after them. Their position does not tell: arguments create objects too, and Groovy chooses among
 * several such calls in a switch. Instructions are given by their index before any rewriting.
 */
final class ConstructorFlow {
  /** Of a type that the interpreter gives to no other value. */
  private static final BasicValue THIS = new BasicValue(Type.getObjectType("this"));

  private final Frame<BasicValue>[] frames;

  ConstructorFlow(String owner, MethodNode constructor) {
    try {
      frames = new ThisAnalyzer().analyze(owner, constructor);
    } catch (AnalyzerException e) {
      throw new IllegalArgumentException("cannot follow a constructor: " + e.getMessage(), e);
    }
  }

  /** False also for code that cannot be reached. */
  boolean isInitializedAt(int index) {
    return frames[index] != null && ((ThisFrame) frames[index]).initialized;
  }

  boolean initializes(int index, AbstractInsnNode instruction) {
    return frames[index] != null && ((ThisFrame) frames[index]).isInitializedBy(instruction);
  }

  private static final class ThisAnalyzer extends Analyzer<BasicValue> {
    ThisAnalyzer() {
      super(
          new BasicInterpreter(Opcodes.ASM9) {
            @Override
            public BasicValue newParameterValue(boolean isInstance, int local, Type type) {
              return local == 0 ? THIS : super.newParameterValue(isInstance, local, type);
            }
          });
    }

    @Override
    protected Frame<BasicValue> newFrame(int locals, int stack) {
      return new ThisFrame(locals, stack);
    }

    @Override
    protected Frame<BasicValue> newFrame(Frame<? extends BasicValue> frame) {
      return new ThisFrame(frame.getLocals(), frame.getMaxStackSize()).init(frame);
    }
  }

  private static final class ThisFrame extends Frame<BasicValue> {
    private boolean initialized;

    ThisFrame(int locals, int stack) {
      super(locals, stack);
    }

    boolean isInitializedBy(AbstractInsnNode instruction) {
      if (initialized || instruction.getOpcode() != Opcodes.INVOKESPECIAL) {
        return false;
      }
      MethodInsnNode call = (MethodInsnNode) instruction;
      return call.name.equals("<init>")
          && getStack(getStackSize() - 1 - Type.getArgumentCount(call.desc)) == THIS;
    }

    @Override
    public Frame<BasicValue> init(Frame<? extends BasicValue> frame) {
      initialized = ((ThisFrame) frame).initialized;
      return super.init(frame);
    }

    @Override
    public void execute(AbstractInsnNode instruction, Interpreter<BasicValue> interpreter)
        throws AnalyzerException {
      initialized |= isInitializedBy(instruction);
      super.execute(instruction, interpreter);
    }

    @Override
    public boolean merge(Frame<? extends BasicValue> frame, Interpreter<BasicValue> interpreter)
        throws AnalyzerException {
      if (initialized != ((ThisFrame) frame).initialized) {
        throw new AnalyzerException(null, "some code runs both before and after super(...)");
      }
      return super.merge(frame, interpreter);
    }
  }
}
