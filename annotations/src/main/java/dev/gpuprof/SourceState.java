package dev.gpuprof;

import java.util.Arrays;
import java.util.List;

/** Whether one of the agent's sources of events or figures works. */
public final class SourceState {
  private final String name;
  private final boolean on;
  private final String detail;

  SourceState(Row row) {
    this(row.text(0), row.flag(1), row.text(2));
  }

  SourceState(String name, boolean on, String detail) {
    this.name = name;
    this.on = on;
    this.detail = detail;
  }

  /**
   * Returns which source this is.
   *
   * @return for example {@code cuda}, {@code nvtx}, {@code torch} or {@code memory}
   */
  public String name() {
    return name;
  }

  /**
   * Returns whether the source works. It stays on while recording is stopped.
   *
   * @return true if it works
   */
  public boolean isOn() {
    return on;
  }

  /**
   * Returns more, in words for people.
   *
   * @return what is in use, or the cause and the fix if the source is off
   */
  public String detail() {
    return detail;
  }

  /** Returns one line for people. Its wording may change. */
  @Override
  public String toString() {
    return name + (on ? " is on" : " is off") + (detail.isEmpty() ? "" : ": " + detail);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof SourceState && fields().equals(((SourceState) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  private List<Object> fields() {
    return Arrays.asList(name, on, detail);
  }
}
