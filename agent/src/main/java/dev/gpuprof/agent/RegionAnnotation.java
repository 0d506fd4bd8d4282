package dev.gpuprof.agent;

import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.Opcodes;

/** The values of one {@code @GpuRegion}. It is matched by name, so any copy of the jar works. */
final class RegionAnnotation extends AnnotationVisitor {
  static final String DESCRIPTOR = "Ldev/gpuprof/GpuRegion;";

  private final boolean onType;
  private String value = "";
  private boolean step;
  private boolean args;

  RegionAnnotation(boolean onType) {
    super(Opcodes.ASM9);
    this.onType = onType;
  }

  /** Ignores elements that a later version of the annotation may have. */
  @Override
  public void visit(String name, Object element) {
    if (name.equals("value") && element instanceof String) {
      value = (String) element;
    } else if (name.equals("step")) {
      step = Boolean.TRUE.equals(element);
    } else if (name.equals("args")) {
      args = Boolean.TRUE.equals(element);
    }
  }

  PlannedRegion applyTo(String simpleClassName, String methodName) {
    String name = value;
    if (onType || value.isEmpty()) {
      name = (value.isEmpty() ? simpleClassName : value) + "." + methodName;
    }
    return new PlannedRegion(name, step, args);
  }
}
