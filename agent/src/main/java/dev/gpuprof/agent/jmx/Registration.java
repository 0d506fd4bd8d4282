package dev.gpuprof.agent.jmx;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** What the recorder calls. It loads in a runtime that has no JMX. */
final class Registration {
  private Registration() {}

  /** Returns the cause and the fix, or an empty string if the MXBean is registered. */
  static synchronized String register(String name) {
    if (ModuleLayer.boot().findModule("java.management").isEmpty()) {
      return "this Java runtime has no JMX; add the module java.management to it";
    }
    return Platform.register(name);
  }

  private static final class Platform {
    static String register(String name) {
      try {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName objectName = new ObjectName(name);
        if (!server.isRegistered(objectName)) {
          server.registerMBean(new Monitor(), objectName);
        }
        return "";
      } catch (JMException | RuntimeException | LinkageError e) {
        return "the JVM refused it (" + e + "); try `gpuprof ctl PID jmx` once the program runs";
      }
    }
  }
}
