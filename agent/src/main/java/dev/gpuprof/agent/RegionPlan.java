package dev.gpuprof.agent;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;

/** Decides which methods of one class become regions, and under what names. */
final class RegionPlan {
  /** By method signature. */
  final Map<String, PlannedRegion> regions = new HashMap<>();

  /** Methods that ask for a region but have no bytecode to put one in. */
  final List<String> annotatedNatives = new ArrayList<>();

  /** {@code overridden} is the outline's {@link ClassOutline#passOn} of what it inherits. */
  RegionPlan(ClassOutline outline, Map<String, RegionAnnotation> overridden, Patterns patterns) {
    for (ClassOutline.Method method : outline.methods) {
      if (method.is(Opcodes.ACC_ABSTRACT) || patterns.excludes(outline.name, method.name)) {
        continue;
      }
      if (method.is(Opcodes.ACC_NATIVE)) {
        if (method.isAnnotated()) {
          annotatedNatives.add(method.name);
        }
        continue;
      }
      if (onlyPassesOn(method, overridden)) {
        continue;
      }
      RegionAnnotation annotation = outline.annotationOf(method);
      if (annotation == null && method.isVirtual()) {
        annotation = overridden.get(method.signature);
      }
      // Asked in any case, so that the pattern counts as matched.
      if (patterns.includes(outline.name, method) && annotation == null) {
        annotation = new RegionAnnotation(false);
      }
      if (annotation != null) {
        regions.put(
            method.forwarding.body(), annotation.applyTo(outline.simpleName(), method.name));
      }
    }
    for (BuiltInRegion builtIn : BuiltInRegion.in(outline.name)) {
      boolean taken = hasRegionNamed(builtIn.name());
      for (ClassOutline.Method method : outline.methods) {
        if (builtIn.appliesTo(method.signature)
            && !method.is(Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE)
            && !patterns.excludes(outline.name, method.name)) {
          add(builtIn, method.signature, taken, patterns);
        }
      }
    }
  }

  private static boolean onlyPassesOn(
      ClassOutline.Method method, Map<String, RegionAnnotation> overridden) {
    // An annotation that is not a copy was written on an override, for the sake of the region.
    boolean ownAnnotation = method.isAnnotated() && !overridden.containsKey(method.signature);
    return method.forwarding.isGenerated()
        || (method.forwarding.callsInheritedBody() && !ownAnnotation);
  }

  /** If {@code include=} has taken the name, a second region of it could count one call twice. */
  private void add(BuiltInRegion builtIn, String signature, boolean taken, Patterns patterns) {
    boolean excluded = builtIn.isExcludedBy(patterns);
    PlannedRegion region = regions.get(signature);
    if (region == null) {
      region = new PlannedRegion(excluded || taken ? null : builtIn.name(), false, false);
    }
    region.endsStep = builtIn.endsStep() && !excluded;
    for (BuiltInRegion part : builtIn.parts) {
      if (!part.isExcludedBy(patterns)) {
        region.parts.add(part);
      }
    }
    if (region.name != null || !region.parts.isEmpty()) {
      regions.put(signature, region);
    }
  }

  private boolean hasRegionNamed(String name) {
    for (PlannedRegion region : regions.values()) {
      if (name.equals(region.name)) {
        return true;
      }
    }
    return false;
  }
}
