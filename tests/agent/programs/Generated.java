import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;

import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Builds and runs classes that javac would not write. */
public class Generated extends ClassLoader {
  private static final int FAR_FUTURE = 200;

  public static void main(String[] args) throws ReflectiveOperationException {
    if (args[0].equals("unusual")) {
      for (int version : new int[] {Opcodes.V1_1, Opcodes.V1_4, Opcodes.V1_5, Opcodes.V1_6}) {
        run(method("V" + (version & 0xFF), version, Generated::subroutine));
      }
      run(method("Leftovers", Opcodes.V11, Generated::leftoversOnTheStack));
      run(method("FarJump", Opcodes.V11, Generated::jumpThatOutgrowsSixteenBits));
      Class<?> type = new Generated().define(constructorWithTwoSuperCalls());
      type.getConstructor(int.class).newInstance(0);
      type.getConstructor(int.class).newInstance(1);
    } else if (args[0].equals("crowded")) {
      run(method("Slots", Opcodes.V11, Generated::lastVariable));
      run(withFullConstantPool(method("Constants", Opcodes.V11, Generated::returnQuotient)));
      run(method("Fine", Opcodes.V11, Generated::returnQuotient));
    } else {
      run(method("Huge", Opcodes.V11, Generated::nearlyTooLarge));
      run(method("Fine", Opcodes.V11, Generated::leftoversOnTheStack));
      try {
        run(method("Future", FAR_FUTURE, Generated::leftoversOnTheStack));
      } catch (UnsupportedClassVersionError e) {
        System.out.println("the JVM refused it");
      }
    }
  }

  private Class<?> define(byte[] bytes) {
    return defineClass(null, bytes, 0, bytes.length);
  }

  private static void run(byte[] bytes) throws ReflectiveOperationException {
    Class<?> type = new Generated().define(bytes);
    for (int divisor : new int[] {2, 0}) {
      try {
        System.out.println(type.getMethod("run", int.class).invoke(null, divisor));
      } catch (InvocationTargetException e) {
        System.out.println(e.getCause());
      }
    }
  }

  /** A class with one annotated method, {@code static int run(int divisor)}. */
  private static byte[] method(String name, int version, Consumer<MethodVisitor> body) {
    boolean framed = (version & 0xFF) > Opcodes.V1_6;
    ClassWriter type =
        new ClassWriter(framed ? ClassWriter.COMPUTE_FRAMES : ClassWriter.COMPUTE_MAXS);
    type.visit(version, ACC_PUBLIC, name, null, "java/lang/Object", null);
    annotated(type.visitMethod(ACC_PUBLIC | ACC_STATIC, "run", "(I)I", null, null), body);
    return type.toByteArray();
  }

  private static void annotated(MethodVisitor code, Consumer<MethodVisitor> body) {
    AnnotationVisitor annotation = code.visitAnnotation("Ldev/gpuprof/GpuRegion;", true);
    annotation.visit("args", true);
    annotation.visit("fromALaterVersion", 1);
    annotation.visitEnd();
    body.accept(code);
    code.visitMaxs(0, 0);
  }

  private static void returnQuotient(MethodVisitor code) {
    code.visitIntInsn(Opcodes.BIPUSH, 84);
    code.visitVarInsn(Opcodes.ILOAD, 0);
    code.visitInsn(Opcodes.IDIV);
    code.visitInsn(Opcodes.IRETURN);
  }

  private static void subroutine(MethodVisitor code) {
    Label subroutine = new Label();
    code.visitJumpInsn(Opcodes.JSR, subroutine);
    returnQuotient(code);
    code.visitLabel(subroutine);
    code.visitVarInsn(Opcodes.ASTORE, 1);
    code.visitVarInsn(Opcodes.RET, 1);
  }

  private static void leftoversOnTheStack(MethodVisitor code) {
    code.visitInsn(Opcodes.DCONST_1);
    code.visitLdcInsn("left over");
    returnQuotient(code);
  }

  private static void jumpThatOutgrowsSixteenBits(MethodVisitor code) {
    Label far = new Label();
    code.visitVarInsn(Opcodes.ILOAD, 0);
    code.visitJumpInsn(Opcodes.IFEQ, far);
    pad(code, Short.MAX_VALUE - 10);
    returnQuotient(code);
    code.visitLabel(far);
    returnQuotient(code);
  }

  private static void nearlyTooLarge(MethodVisitor code) {
    pad(code, 65_525);
    returnQuotient(code);
  }

  private static void lastVariable(MethodVisitor code) {
    code.visitInsn(Opcodes.ICONST_0);
    code.visitVarInsn(Opcodes.ISTORE, 65_533);
    returnQuotient(code);
  }

  private static byte[] withFullConstantPool(byte[] bytes) {
    ClassReader reader = new ClassReader(bytes);
    ClassWriter type = new ClassWriter(reader, 0);
    reader.accept(type, 0);
    int last = 0;
    while (last < 65_530) {
      last = type.newConst(-last);
    }
    return type.toByteArray();
  }

  private static void pad(MethodVisitor code, int bytes) {
    for (int i = 0; i < bytes; i++) {
      code.visitInsn(Opcodes.NOP);
    }
  }

  /** The second call comes after a return, and reaches {@code this} through another slot. */
  private static byte[] constructorWithTwoSuperCalls() {
    ClassWriter type = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
    type.visit(Opcodes.V11, ACC_PUBLIC, "TwoSupers", null, "java/lang/Object", null);
    annotated(
        type.visitMethod(ACC_PUBLIC, "<init>", "(I)V", null, null),
        code -> {
          Label second = new Label();
          code.visitVarInsn(Opcodes.ILOAD, 1);
          code.visitJumpInsn(Opcodes.IFEQ, second);
          callSuperAndReturn(code, 0);
          code.visitLabel(second);
          code.visitVarInsn(Opcodes.ALOAD, 0);
          code.visitVarInsn(Opcodes.ASTORE, 1);
          callSuperAndReturn(code, 1);
        });
    return type.toByteArray();
  }

  private static void callSuperAndReturn(MethodVisitor code, int slot) {
    code.visitVarInsn(Opcodes.ALOAD, slot);
    code.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
    code.visitInsn(Opcodes.RETURN);
  }
}
