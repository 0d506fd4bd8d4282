package dev.gpuprof.gradle;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.inject.Inject;
import org.gradle.api.Action;
import org.gradle.api.model.ObjectFactory;
import org.gradle.api.provider.Property;
import org.gradle.api.provider.Provider;

/** Limits that {@code gpuprof check} holds a run to. */
public abstract class Budgets {
  private final ObjectFactory objects;
  private final Map<String, RegionBudget> regions = new LinkedHashMap<>();
  private final MemoryBudget peakMemory;
  private Budgets inherited;

  /** For Gradle. */
  @Inject
  public Budgets(ObjectFactory objects) {
    this.objects = objects;
    peakMemory = objects.newInstance(MemoryBudget.class);
  }

  /** Whether the budgets are checked, as they are by default. */
  public abstract Property<Boolean> getEnabled();

  /** Sets limits for the region of this name, as the report spells it. */
  public void region(String name, Action<? super RegionBudget> configure) {
    configure.execute(
        regions.computeIfAbsent(name, absent -> objects.newInstance(RegionBudget.class)));
  }

  /** The limits on peak memory. */
  public MemoryBudget getPeakMemory() {
    return peakMemory;
  }

  /** Configures {@link #getPeakMemory}. */
  public void peakMemory(Action<? super MemoryBudget> configure) {
    configure.execute(peakMemory);
  }

  void inherit(Budgets project) {
    inherited = project;
    getEnabled().convention(project.getEnabled());
  }

  /** The arguments of {@code gpuprof check}; none if there is nothing to check. */
  List<String> arguments() {
    List<String> arguments = new ArrayList<>();
    if (getEnabled().getOrElse(true)) {
      limits().forEach((budget, limit) -> arguments.add(budget + "=" + limit));
    }
    return arguments;
  }

  private Map<String, Object> limits() {
    Map<String, Object> limits = inherited == null ? new LinkedHashMap<>() : inherited.limits();
    regions.forEach(
        (name, region) -> {
          put(limits, "--gpu-time=" + name, region.getGpuTime());
          put(limits, "--gpu-time-per-call=" + name, region.getGpuTimePerCall());
          put(limits, "--launches=" + name, region.getLaunches());
          put(limits, "--launches-per-call=" + name, region.getLaunchesPerCall());
        });
    put(limits, "--peak-memory=device", peakMemory.getDevice());
    put(limits, "--peak-memory=tensors", peakMemory.getTensors());
    put(limits, "--peak-memory=host_tensors", peakMemory.getHostTensors());
    put(limits, "--peak-memory=pinned", peakMemory.getPinned());
    put(limits, "--peak-memory=managed", peakMemory.getManaged());
    return limits;
  }

  private static void put(Map<String, Object> limits, String budget, Provider<?> limit) {
    if (limit.isPresent()) {
      limits.put(budget, limit.get());
    }
  }
}
