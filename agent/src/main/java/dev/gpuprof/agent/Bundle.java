package dev.gpuprof.agent;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;

/** The files that the agent's jar carries, and what the build noted about them. */
final class Bundle implements NativeCache.Source {
  static final String LIBRARY = "libgpuprof_recorder.so";
  static final String COMMAND = "gpuprof";

  private final Properties index = new Properties();

  Bundle() throws IOException, SetupException {
    try (InputStream in = open("index.properties")) {
      index.load(in);
    }
    String built = index.getProperty("platform");
    String running = System.getProperty("os.name") + " " + System.getProperty("os.arch");
    if (!built.equals(running)) {
      throw new SetupException(
          "this jar is for "
              + built
              + ", and this JVM runs on "
              + running
              + ". Profile on "
              + built
              + ".");
    }
  }

  byte[] hooksClass() throws IOException {
    try (InputStream in = open("Hooks.bin")) {
      return in.readAllBytes();
    }
  }

  @Override
  public String[] names() {
    return new String[] {LIBRARY, COMMAND};
  }

  @Override
  public String hash() {
    return index.getProperty("hash");
  }

  @Override
  public long size(String name) {
    return Long.parseLong(index.getProperty(name));
  }

  @Override
  public InputStream open(String name) throws IOException {
    // Asking the class or its loader would search every module of the JDK first.
    String path = "dev/gpuprof/agent/bundle/" + name;
    InputStream in = Bundle.class.getModule().getResourceAsStream(path);
    if (in == null) {
      throw new FileNotFoundException(path + " is missing from the agent's jar");
    }
    return in;
  }
}
