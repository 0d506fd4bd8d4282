package dev.gpuprof.agent;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** A class's methods and annotations. A signature is a method's name followed by its descriptor. */
final class ClassOutline extends ClassVisitor {
  final String name;
  final List<Method> methods = new ArrayList<>();

  private final boolean isInterface;
  private String simpleName;
  private RegionAnnotation typeAnnotation;

  /** From the signature of each bridge method to that of the method that it calls. */
  private final Map<String, String> bridges = new HashMap<>();

  ClassOutline(byte[] bytes) {
    super(Opcodes.ASM9);
    ClassReader reader = new ClassReader(bytes);
    name = reader.getClassName();
    isInterface = (reader.getAccess() & Opcodes.ACC_INTERFACE) != 0;
    simpleName = name.substring(name.lastIndexOf('/') + 1);
    reader.accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
  }

  /** As in the source; {@code Outer$1} for an anonymous class. */
  String simpleName() {
    // A Scala object's class ends in a dollar sign.
    return simpleName.endsWith("$") ? simpleName.substring(0, simpleName.length() - 1) : simpleName;
  }

  /** The annotation that this class itself gives a method, or null. */
  RegionAnnotation annotationOf(Method method) {
    if (method.annotation != null) {
      return method.annotation;
    }
    return method.isCoveredByType() ? typeAnnotation : null;
  }

  /**
   * The annotations for overriding methods, by signature: those of the supertypes, also under the
   * signatures that bridges lead to, and those of this type's abstract or interface methods.
   */
  Map<String, RegionAnnotation> passOn(Map<String, RegionAnnotation> inherited) {
    Map<String, RegionAnnotation> passed = new HashMap<>(inherited);
    for (Map.Entry<String, String> bridge : bridges.entrySet()) {
      RegionAnnotation annotation = inherited.get(bridge.getKey());
      if (annotation != null) {
        passed.putIfAbsent(bridge.getValue(), annotation);
      }
    }
    for (Method method : methods) {
      RegionAnnotation annotation = annotationOf(method);
      if (annotation != null
          && method.isVirtual()
          && (isInterface || method.is(Opcodes.ACC_ABSTRACT))) {
        passed.put(method.signature, annotation);
      }
    }
    return passed;
  }

  @Override
  public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
    if (!descriptor.equals(RegionAnnotation.DESCRIPTOR)) {
      return null;
    }
    typeAnnotation = new RegionAnnotation(true);
    return typeAnnotation;
  }

  @Override
  public void visitInnerClass(String inner, String outer, String innerName, int access) {
    if (inner.equals(name) && innerName != null) {
      // Kotlin's names for parts of the outer type, which would be alike for all types.
      boolean part = innerName.equals("Companion") || innerName.equals("DefaultImpls");
      simpleName = part && outer != null ? lastWord(outer) : innerName;
    }
  }

  private static String lastWord(String type) {
    return type.substring(Math.max(type.lastIndexOf('/'), type.lastIndexOf('$')) + 1);
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String methodName, String descriptor, String generics, String[] exceptions) {
    // javac copies annotations onto bridges. Listing one would record a call twice.
    if ((access & Opcodes.ACC_BRIDGE) != 0) {
      return new BridgeReader(methodName, methodName + descriptor);
    }
    if ((access & Opcodes.ACC_SYNTHETIC) != 0) {
      return null;
    }
    Method method = new Method(name, access, methodName, descriptor);
    methods.add(method);
    return method;
  }

  /** A method that is in the source: neither a bridge nor otherwise synthetic. */
  static final class Method extends MethodVisitor {
    final String name;
    final String signature;
    final Forwarding forwarding;

    private final int access;
    private RegionAnnotation annotation;

    Method(String owner, int access, String name, String descriptor) {
      super(Opcodes.ASM9);
      this.access = access;
      this.name = name;
      this.signature = name + descriptor;
      this.forwarding = new Forwarding(owner, name, descriptor);
    }

    boolean is(int flags) {
      return (access & flags) != 0;
    }

    boolean isAnnotated() {
      return annotation != null;
    }

    boolean isVirtual() {
      return !is(Opcodes.ACC_STATIC | Opcodes.ACC_PRIVATE) && !name.startsWith("<");
    }

    /** Collections and loggers call Object's methods far too often for them to be regions. */
    boolean isCoveredByType() {
      return !name.startsWith("<")
          && !name.contains("$lambda") // Kotlin's lambda bodies are not marked synthetic.
          && !name.contains("$anonfun$") // Nor are all of Scala's.
          && !name.contains("$default$") // Nor the getters of its default arguments.
          && !name.equals("$init$") // A trait's constructor.
          && !signature.equals("equals(Ljava/lang/Object;)Z")
          && !signature.equals("hashCode()I")
          && !signature.equals("toString()Ljava/lang/String;");
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String called, String descriptor, boolean onInterface) {
      forwarding.noteCall(opcode, owner, called, descriptor);
    }

    @Override
    public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
      forwarding.noteAnnotation(descriptor);
      if (!descriptor.equals(RegionAnnotation.DESCRIPTOR)) {
        return null;
      }
      annotation = new RegionAnnotation(false);
      return annotation;
    }
  }

  private final class BridgeReader extends MethodVisitor {
    private final String methodName;
    private final String signature;

    BridgeReader(String methodName, String signature) {
      super(Opcodes.ASM9);
      this.methodName = methodName;
      this.signature = signature;
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String called, String descriptor, boolean onInterface) {
      if (called.equals(methodName) && opcode != Opcodes.INVOKESTATIC) {
        bridges.put(signature, called + descriptor);
      }
    }
  }
}
