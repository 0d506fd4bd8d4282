package dev.gpuprof.agent;

/** What each call of one method is to record. */
final class PlannedRegion {
  final String name;
  final boolean step;
  final boolean args;

  PlannedRegion(String name, boolean step, boolean args) {
    this.name = name;
    this.step = step;
    this.args = args;
  }
}
