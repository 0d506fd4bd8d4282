import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.bytebuddy.agent.ByteBuddyAgent;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Comes after gpuprof, and tells from the bytes that the JVM gets which methods have a region. */
final class Census implements ClassFileTransformer {
  private final Map<String, byte[]> files = new ConcurrentHashMap<>();

  /** The JVM calls agents in the order in which they came, so this one attaches only now. */
  Instrumentation watch() {
    Instrumentation instrumentation = ByteBuddyAgent.install();
    instrumentation.addTransformer(this, true);
    return instrumentation;
  }

  void lookAgainAt(List<Class<?>> classes) throws UnmodifiableClassException {
    watch().retransformClasses(classes.toArray(new Class<?>[0]));
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
    if (loader == Census.class.getClassLoader()) {
      files.put(name, bytes);
    }
    return null;
  }

  /** A line for each method that has code: "region" or why it needs none, and its name. */
  List<String> methodsOf(List<Class<?>> classes) {
    List<String> lines = new ArrayList<>();
    for (Class<?> linked : classes) {
      ClassNode type = new ClassNode();
      new ClassReader(files.get(linked.getName().replace('.', '/')))
          .accept(type, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
      for (MethodNode method : type.methods) {
        if (method.instructions.size() > 0) {
          lines.add(kindOf(method) + "\t" + linked.getName() + "#" + method.name + method.desc);
        }
      }
    }
    return lines;
  }

  private static String kindOf(MethodNode method) {
    List<MethodInsnNode> calls = new ArrayList<>();
    boolean hasSubroutine = false;
    for (AbstractInsnNode instruction : method.instructions) {
      hasSubroutine |= instruction.getOpcode() == Opcodes.JSR;
      if (instruction instanceof MethodInsnNode) {
        calls.add((MethodInsnNode) instruction);
      }
    }
    if (calls.stream().anyMatch(call -> call.owner.equals("dev/gpuprof/hooks/Hooks"))) {
      return hasSubroutine ? "region with jsr" : "region";
    }
    if ((method.access & Opcodes.ACC_BRIDGE) != 0) {
      return "bridge";
    }
    if ((method.access & Opcodes.ACC_SYNTHETIC) != 0) {
      return "synthetic";
    }
    if (method.name.contains("$lambda") || method.name.contains("$anonfun$")) {
      return "lambda body";
    }
    if (method.name.contains("$default$")) {
      return "default argument";
    }
    calls.removeIf(call -> call.owner.equals("kotlin/jvm/internal/Intrinsics"));
    boolean forwards = calls.size() == 1 && stem(calls.get(0).name).equals(stem(method.name));
    return forwards ? "forwarder" : "unexplained";
  }

  private static String stem(String name) {
    return name.replaceAll("^access\\$|(\\$(jd|default|suspendImpl)?)+$", "");
  }
}
