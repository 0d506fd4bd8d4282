package dev.gpuprof.agent;

import dev.gpuprof.hooks.Hooks;
import java.io.IOException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Gets from the recorder the classes that may have regions, and rewrites those that do. */
final class RegionTransformer {
  private final Patterns patterns;
  private final Supertypes supertypes = new Supertypes();

  RegionTransformer(Patterns patterns) {
    this.patterns = patterns;
    // Loads the class now. Its first use would otherwise be to judge a class that it needs itself.
    Untouchable.isOwnName("");
  }

  /** The name of every class that gets regions without an annotation starts with one of these. */
  String[] prefixes() {
    List<String> prefixes = patterns.includedPrefixes();
    prefixes.addAll(BuiltInRegion.CLASSES);
    prefixes.add(BridgeRewriter.BRIDGE);
    return prefixes.toArray(new String[0]);
  }

  /** Whether a pattern or a built-in region is about the class. */
  boolean isNamed(String name) {
    return patterns.mayInclude(name) || !BuiltInRegion.in(name).isEmpty();
  }

  /**
   * Returns null to leave the class as it is. Other agents redefine a class many times, so only the
   * first load says what is wrong with it. If the stack or the heap runs out, the recorder says so.
   */
  byte[] transform(
      ClassLoader loader, String name, boolean firstLoad, ProtectionDomain domain, byte[] bytes) {
    boolean isBridge = BridgeRewriter.BRIDGE.equals(name);
    if (!isBridge && (Untouchable.isJdk(loader, domain) || isUntouchable(name))) {
      return null;
    }
    String known = name;
    try {
      ClassHeader header = new ClassHeader(bytes);
      // A loader need not say which class it defines.
      known = header.name;
      if (known.equals(BridgeRewriter.BRIDGE)) {
        requireHooks(loader);
        return BridgeRewriter.rewrite(bytes);
      }
      if (isUntouchable(known) || Untouchable.isProxy(header)) {
        return null;
      }
      return addRegions(header, loader, firstLoad);
    } catch (VirtualMachineError e) {
      throw e;
    } catch (Throwable e) {
      if (firstLoad && !(known != null && patterns.excludesWhole(known))) {
        String shown = known == null ? "a class without a name" : known.replace('/', '.');
        Hooks.classSkipped(shown, SkipReason.of(e));
      }
      return null;
    }
  }

  private byte[] addRegions(ClassHeader header, ClassLoader loader, boolean firstLoad)
      throws IOException {
    Map<String, RegionAnnotation> inherited = supertypes.inheritedBy(header, loader);
    if (!isNamed(header.name) && !header.mentionsAnnotation && inherited.isEmpty()) {
      return null;
    }
    header.requireWholeFile();
    ClassOutline outline = new ClassOutline(header.bytes);
    Map<String, RegionAnnotation> overridden = outline.passOn(inherited);
    if (!overridden.isEmpty()) {
      supertypes.remember(header.name, loader, overridden);
    }
    RegionPlan plan = new RegionPlan(outline, overridden, patterns);
    if (firstLoad) {
      tell(
          header,
          plan.annotatedNatives,
          " is native, so @GpuRegion has no effect on it. Annotate a method that calls it.");
    }
    if (plan.regions.isEmpty()) {
      return null;
    }
    requireHooks(loader);
    List<String> outgrown = new ArrayList<>();
    byte[] rewritten = ClassRewriter.rewrite(header.bytes, plan.regions, outgrown);
    if (firstLoad) {
      tell(
          header,
          outgrown,
          " is over 8,000 bytes with its region, so the JVM no longer compiles it. If it is hot,"
              + " add -XX:-DontCompileHugeMethods or leave it out with exclude=.");
    }
    return rewritten;
  }

  private static void tell(ClassHeader header, List<String> methods, String text) {
    for (String method : methods) {
      Hooks.notice(header.name.replace('/', '.') + "." + method + text);
    }
  }

  private static boolean isUntouchable(String name) {
    return name != null && (Untouchable.isJdkName(name) || Untouchable.isOwnName(name));
  }

  /**
   * Rewritten code in a loader that hides the hooks would fail with NoClassDefFoundError. Modules
   * need no help: the JVM lets the module of a transformed class read the bootstrap loader's.
   */
  private static void requireHooks(ClassLoader loader) throws IOException {
    try {
      if (Class.forName(Hooks.class.getName(), false, loader) == Hooks.class) {
        return;
      }
    } catch (ClassNotFoundException | LinkageError | RuntimeException e) {
      // Reported below.
    }
    throw new IOException(
        "its class loader, a "
            + loader.getClass().getName()
            + ", hides the package dev.gpuprof.hooks. Let it delegate that package to the"
            + " bootstrap loader (in OSGi, org.osgi.framework.bootdelegation)");
  }
}
