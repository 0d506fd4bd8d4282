package dev.gpuprof.agent;

/** One attach's patterns, as the recorder asks about them while it rewrites loaded classes. */
final class LateRegions {
  private static volatile Patterns latest;

  private final Patterns patterns;
  private final RegionTransformer transformer;

  private LateRegions(Patterns patterns) {
    this.patterns = patterns;
    this.transformer = new RegionTransformer(patterns);
  }

  static LateRegions of(String[] includes, String[] excludes) {
    latest = new Patterns(includes, excludes);
    return new LateRegions(latest);
  }

  /** Null if there has been no attach. */
  static Patterns latestPatterns() {
    return latest;
  }

  RegionTransformer transformer() {
    return transformer;
  }

  String[] prefixes() {
    return transformer.prefixes();
  }

  /** Returns the class if it may have regions without an annotation, and otherwise null. */
  Class<?> ifNamed(Class<?> type) {
    String name = type.getName().replace('.', '/');
    if (name.equals(BridgeRewriter.BRIDGE)) {
      return type;
    }
    boolean untouchable =
        Untouchable.isJdkName(name)
            || Untouchable.isOwnName(name)
            || Untouchable.isJdk(type.getClassLoader(), type.getProtectionDomain());
    // Even a class that comes back unchanged loses the line numbers of its running calls.
    return !untouchable && transformer.isNamed(name) && !patterns.excludesWhole(name) ? type : null;
  }

  String[] unmatchedIncludes() {
    return patterns.unmatchedIncludes().toArray(new String[0]);
  }
}
