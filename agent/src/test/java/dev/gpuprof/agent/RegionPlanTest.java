package dev.gpuprof.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RegionPlanTest {
  private static final String[] NONE = {};

  @GpuRegion("net")
  static class Whole {
    static final Object INITIALISED = new Object();

    Runnable covered() {
      return () -> {};
    }

    private static void hidden() {}

    @GpuRegion("own")
    void named() {}

    @GpuRegion
    native void outside();

    native void alsoOutside();

    @Override
    public String toString() {
      return "";
    }
  }

  static class Plain {
    void conv1d() {}

    void conv2d() {}

    @Override
    public String toString() {
      return "";
    }
  }

  interface Layer<T> {
    @GpuRegion
    T forward(T input);
  }

  interface Renamed extends Layer<String> {
    @Override
    @GpuRegion("nearest")
    String forward(String input);
  }

  static class Dense implements Layer<String> {
    @Override
    public String forward(String input) {
      return input;
    }

    public Integer forward(Integer overload) {
      return overload;
    }
  }

  static class Near implements Layer<String>, Renamed {
    @Override
    public String forward(String input) {
      return input;
    }
  }

  static class Overriding extends Whole {
    @Override
    void named() {}
  }

  @Test
  void aTypeCoversItsOrdinaryMethodsOnly() throws IOException {
    assertEquals(List.of("net.covered", "net.hidden", "own"), names(Whole.class, patterns()));
  }

  @Test
  void onlyAnnotatedNativeMethodsAreReported() throws IOException {
    assertEquals(List.of("outside"), plan(Whole.class, patterns()).annotatedNatives);
  }

  @Test
  void anInheritedAnnotationLandsOnTheBridgesTargetAndNotOnAnOverload() throws IOException {
    Map<String, PlannedRegion> regions = plan(Dense.class, patterns()).regions;
    assertEquals(
        List.of("forward(Ljava/lang/String;)Ljava/lang/String;"), List.copyOf(regions.keySet()));
  }

  @Test
  void theAnnotationOfTheExactSignatureWins() throws IOException {
    assertEquals(List.of("nearest"), names(Near.class, patterns()));
  }

  @Test
  void aConcreteMethodPassesNothingOn() throws IOException {
    assertEquals(List.of(), names(Overriding.class, patterns()));
  }

  @Test
  void wildcardsSkipConstructorsAndObjectsMethodsButFullNamesDoNot() throws IOException {
    assertEquals(List.of("Plain.conv1d", "Plain.conv2d"), names(Plain.class, patterns("*.Plain")));
    assertEquals(
        List.of("Plain.<init>", "Plain.toString"),
        names(Plain.class, patterns("*#<init>", "*#toString")));
  }

  @Test
  void excludeBeatsIncludeAndAnnotations() throws IOException {
    Patterns patterns = new Patterns(new String[] {"*"}, new String[] {"*#conv1d", "*#named"});
    assertEquals(List.of("Plain.conv2d"), names(Plain.class, patterns));
    assertEquals(List.of("net.covered", "net.hidden"), names(Whole.class, patterns));
  }

  @Test
  void unmatchedIncludesSayWhetherTheClassOrTheMethodWasMissing() throws IOException {
    Patterns patterns = patterns("*.Plain#conv?d", "*.Plain#conv3d", "Plain");
    plan(Plain.class, patterns);
    List<String> lines = patterns.unmatchedIncludes();
    assertEquals(2, lines.size());
    assertTrue(lines.get(0).startsWith("include=*.Plain#conv3d matched a class, but no method"));
    assertTrue(lines.get(1).startsWith("include=Plain matched no class"));
  }

  @Test
  void eachSupertypeIsReadOnceForALoader() throws IOException {
    List<String> reads = new ArrayList<>();
    ClassLoader counting =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          public InputStream getResourceAsStream(String name) {
            reads.add(name.substring(name.indexOf('$') + 1));
            return super.getResourceAsStream(name);
          }
        };
    Supertypes supertypes = new Supertypes();
    supertypes.inheritedBy(new ClassHeader(ClassFiles.of(Dense.class)), counting);
    supertypes.inheritedBy(new ClassHeader(ClassFiles.of(Near.class)), counting);
    assertEquals(List.of("Layer.class", "Renamed.class"), reads);
  }

  private static Patterns patterns(String... includes) {
    return new Patterns(includes, NONE);
  }

  private static RegionPlan plan(Class<?> type, Patterns patterns) throws IOException {
    ClassHeader header = new ClassHeader(ClassFiles.of(type));
    patterns.mayInclude(header.name);
    ClassOutline outline = new ClassOutline(header.bytes);
    Map<String, RegionAnnotation> inherited =
        new Supertypes().inheritedBy(header, type.getClassLoader());
    return new RegionPlan(outline, outline.passOn(inherited), patterns);
  }

  private static List<String> names(Class<?> type, Patterns patterns) throws IOException {
    return plan(type, patterns).regions.values().stream()
        .map(region -> region.name)
        .sorted()
        .collect(Collectors.toList());
  }
}
