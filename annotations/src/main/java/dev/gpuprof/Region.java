package dev.gpuprof;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;

/** An open region from {@link GpuProf#region}. */
public final class Region implements AutoCloseable {
  private static final AtomicLongFieldUpdater<Region> TOKEN =
      AtomicLongFieldUpdater.newUpdater(Region.class, "token");
  private static final Region NOT_RECORDED = new Region(0);

  private volatile long token;

  private Region(long token) {
    this.token = token;
  }

  static Region open(String name) {
    long token = AgentBridge.begin(name);
    if (token == 0) {
      return NOT_RECORDED;
    }
    try {
      return new Region(token);
    } catch (VirtualMachineError e) {
      // Without the agent nothing is allocated here, so the program must not see this.
      AgentBridge.end(token);
      return NOT_RECORDED;
    }
  }

  /**
   * Ends the region. Regions may be closed in any order and on any thread, and later calls do
   * nothing.
   */
  @Override
  public void close() {
    long open = token;
    if (open != 0 && TOKEN.compareAndSet(this, open, 0)) {
      AgentBridge.end(open);
    }
  }
}
