package dev.gpuprof;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/** What the agent was doing when {@link GpuProf#state()} was called. */
public final class ProfilerState {
  private static final SourceState NO_ANSWER =
      new SourceState(
          "api",
          false,
          "the agent answers no questions; use one as new as gpuprof-annotations.jar");

  private final boolean agentPresent;
  private final boolean recording;
  private final List<SourceState> sources;

  ProfilerState(boolean agentPresent, Answer answer) {
    this.agentPresent = agentPresent;
    recording = answer.first("recording").flag(0);
    sources =
        agentPresent && answer.isEmpty()
            ? Collections.singletonList(NO_ANSWER)
            : answer.all("source", SourceState::new);
  }

  /**
   * Returns whether the agent runs in this JVM, recording or not.
   *
   * @return false without {@code -javaagent}, and if the agent could not start
   */
  public boolean isAgentPresent() {
    return agentPresent;
  }

  /**
   * Returns whether events are being recorded.
   *
   * @return false without the agent, after {@link GpuProf#stop()}, and with {@code start=manual}
   *     before {@link GpuProf#start()}
   */
  public boolean isRecording() {
    return recording;
  }

  /**
   * Returns the state of each source. Some come on only once the program uses them, as {@code cuda}
   * does. {@code devices} and {@code nvml} tell how the last call of {@link GpuProf#devices()}
   * went, and are not listed before the first.
   *
   * @return an unmodifiable list; empty without the agent
   */
  public List<SourceState> sources() {
    return sources;
  }

  /**
   * Returns the state of one source.
   *
   * @param name its {@link SourceState#name()}
   * @return the state; empty if {@link #sources()} has none of that name
   */
  public Optional<SourceState> source(String name) {
    return sources.stream().filter(source -> source.name().equals(name)).findFirst();
  }

  /** Returns a line for the recording and one for each source. Its wording may change. */
  @Override
  public String toString() {
    if (!agentPresent) {
      return "gpuprof is not running; start the JVM with -javaagent:gpuprof-agent.jar";
    }
    StringJoiner lines =
        new StringJoiner("\n  ")
            .add(recording ? "gpuprof is recording" : "gpuprof is not recording");
    for (SourceState source : sources) {
      lines.add(source.toString());
    }
    return lines.toString();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ProfilerState && fields().equals(((ProfilerState) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(agentPresent, recording, sources);
  }
}
