package dev.gpuprof.agent;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** The files that the agent's jar carries, and what the build noted about them. */
final class Bundle implements NativeCache.Source {
  static final String LIBRARY = "libgpuprof_recorder.so";
  static final String COMMAND = "gpuprof";

  /** The cause and the fix, when the system refuses to load or run one of the files. */
  static final String NEEDS = "gpuprof needs glibc 2.28 or later (not musl) and libgcc_s.so.1.";

  private final Properties index = new Properties();
  private final String platform;

  Bundle() throws IOException, SetupException {
    try (InputStream in = resource("index.properties")) {
      index.load(in);
    }
    String system = System.getProperty("os.name");
    String processor = System.getProperty("os.arch");
    String running = "this JVM runs on " + system + " " + processor;
    platform = "linux-" + (processor.equals("amd64") ? "x86_64" : processor);
    if (!system.equals("Linux")
        || !(platform.equals("linux-x86_64") || platform.equals("linux-aarch64"))) {
      throw new SetupException(running + ". Profile on Linux with x86-64 or aarch64.");
    }
    if (hash() == null) {
      String built = index.getProperty("platforms");
      throw new SetupException(
          running + ", and this jar is for " + built + ". Build it with GPUPROF_NATIVE=all.");
    }
  }

  byte[] hooksClass() throws IOException {
    try (InputStream in = resource("Hooks.bin")) {
      return in.readAllBytes();
    }
  }

  @Override
  public String[] names() {
    return new String[] {LIBRARY, COMMAND};
  }

  @Override
  public String hash() {
    return index.getProperty(platform + "/hash");
  }

  @Override
  public long size(String name) {
    return Long.parseLong(index.getProperty(platform + "/" + name));
  }

  @Override
  public InputStream open(String name) throws IOException {
    return resource(platform + "/" + name);
  }

  private static InputStream resource(String name) throws IOException {
    // Asking the class or its loader would search every module of the JDK first.
    String path = "dev/gpuprof/agent/bundle/" + name;
    InputStream in = Bundle.class.getModule().getResourceAsStream(path);
    if (in == null) {
      throw new FileNotFoundException(path + " is missing from the agent's jar");
    }
    return in;
  }
}
