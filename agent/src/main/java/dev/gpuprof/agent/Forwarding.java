package dev.gpuprof.agent;

import org.objectweb.asm.Opcodes;

/**
 * Recognises the methods that Kotlin's and Scala's compilers add to pass a call on. They are not
 * marked synthetic, and carry copies of the annotations, so each would count a call twice.
 */
final class Forwarding {
  private final String owner;
  private final String name;
  private final String descriptor;

  private boolean jvmStatic;
  private boolean jvmOverloads;
  private int calls;
  private int opcode;
  private String calledOwner;
  private String calledName;
  private String calledDescriptor;

  Forwarding(String owner, String name, String descriptor) {
    this.owner = owner;
    this.name = name;
    this.descriptor = descriptor;
  }

  void noteAnnotation(String type) {
    jvmStatic |= type.equals("Lkotlin/jvm/JvmStatic;");
    jvmOverloads |= type.equals("Lkotlin/jvm/JvmOverloads;");
  }

  void noteCall(int opcode, String calledOwner, String calledName, String calledDescriptor) {
    // These are Kotlin's null checks.
    if (!calledOwner.equals("kotlin/jvm/internal/Intrinsics")) {
      calls++;
      this.opcode = opcode;
      this.calledOwner = calledOwner;
      this.calledName = calledName;
      this.calledDescriptor = calledDescriptor;
    }
  }

  /** Whether the method is only another way into one that is in the source. */
  boolean isGenerated() {
    if (calls != 1) {
      return false;
    }
    if (calledName.equals(name) && calledDescriptor.equals(descriptor)) {
      // To a Scala object, or a Kotlin companion.
      return jvmStatic ? calledOwner.startsWith(owner + "$") : calledOwner.equals(owner + "$");
    }
    if (jvmOverloads && calledOwner.equals(owner)) {
      return calledName.equals(name.equals("<init>") ? name : name + "$default");
    }
    // From outside an interface to its default method: Scala 3's way, and Kotlin's.
    return (opcode == Opcodes.INVOKESPECIAL && name.equals(calledName + "$"))
        || calledName.equals("access$" + name + "$jd");
  }

  /** Whether it only calls the body in a trait or interface. A programmer can write that too. */
  boolean callsInheritedBody() {
    return calls == 1
        && opcode == Opcodes.INVOKESTATIC
        && calledName.equals(calledOwner.endsWith("$DefaultImpls") ? name : name + "$");
  }

  /** The signature of the body. An open suspend function resumes there, not in the method. */
  String body() {
    boolean moved = calls == 1 && calledName.equals(name + "$suspendImpl");
    return moved && calledOwner.equals(owner) ? calledName + calledDescriptor : name + descriptor;
  }
}
