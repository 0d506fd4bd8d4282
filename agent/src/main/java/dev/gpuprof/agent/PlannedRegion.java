package dev.gpuprof.agent;

import java.util.ArrayList;
import java.util.List;

/** What each call of one method is to record. */
final class PlannedRegion {
  /** Null if only the method's parts are regions. */
  final String name;

  final boolean step;
  final boolean args;

  /** Regions around the calls that the method makes. */
  final List<BuiltInRegion> parts = new ArrayList<>();

  /** Whether a return ends a step, in a program that marks none of its own. */
  boolean endsStep;

  PlannedRegion(String name, boolean step, boolean args) {
    this.name = name;
    this.step = step;
    this.args = args;
  }

  /** The name of the region around a call of this signature, or null. */
  String partAround(String signature) {
    for (BuiltInRegion part : parts) {
      if (part.appliesTo(signature)) {
        return part.name();
      }
    }
    return null;
  }
}
