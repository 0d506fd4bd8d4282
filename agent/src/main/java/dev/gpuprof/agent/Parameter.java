package dev.gpuprof.agent;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.ParameterNode;

/** A parameter whose value can be recorded without running any of the program's code. */
final class Parameter {
  final String name;
  final Type type;
  final int slot;

  Parameter(String name, Type type, int slot) {
    this.name = name;
    this.type = type;
    this.slot = slot;
  }

  /** The primitives, strings and arrays among a method's parameters. */
  static List<Parameter> recordable(MethodNode method) {
    List<Parameter> found = new ArrayList<>();
    Type[] types = Type.getArgumentTypes(method.desc);
    boolean described = method.parameters != null && method.parameters.size() == types.length;
    int slot = (method.access & Opcodes.ACC_STATIC) == 0 ? 1 : 0;
    for (int i = 0; i < types.length; slot += types[i].getSize(), i++) {
      ParameterNode declared = described ? method.parameters.get(i) : null;
      if (!isRecordable(types[i])
          || (declared != null && (declared.access & Opcodes.ACC_SYNTHETIC) != 0)) {
        continue;
      }
      String name = declared == null ? null : declared.name;
      if (name == null) {
        name = debugName(method, slot);
      }
      found.add(new Parameter(name == null ? "arg" + i : name, types[i], slot));
    }
    return found;
  }

  private static boolean isRecordable(Type type) {
    return type.getSort() != Type.OBJECT || type.getInternalName().equals("java/lang/String");
  }

  /** An optimiser may give the slot to another variable later, so the earliest one is wanted. */
  private static String debugName(MethodNode method, int slot) {
    if (method.localVariables == null) {
      return null;
    }
    String name = null;
    int earliest = Integer.MAX_VALUE;
    for (LocalVariableNode variable : method.localVariables) {
      int start = method.instructions.indexOf(variable.start);
      if (variable.index == slot && start < earliest) {
        name = variable.name;
        earliest = start;
      }
    }
    return name;
  }
}
