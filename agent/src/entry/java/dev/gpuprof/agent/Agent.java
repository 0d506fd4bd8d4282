package dev.gpuprof.agent;

import java.lang.instrument.Instrumentation;

/** The jar's entry points. They load on any JVM, and only delegate. */
public final class Agent {
  private Agent() {}

  /** Never throws: the JVM would abort. */
  public static void premain(String options, Instrumentation instrumentation) {
    try {
      Startup.run(options);
    } catch (Throwable e) {
      System.err.println("gpuprof: not recording: " + describe(e));
    }
  }

  /** {@code java -jar gpuprof-agent.jar ARGS} is {@code gpuprof ARGS}. */
  public static void main(String[] args) {
    try {
      System.exit(Command.run(args));
    } catch (Exception | UnsupportedClassVersionError e) {
      System.err.println("gpuprof: " + describe(e));
      System.exit(1);
    }
  }

  static String describe(Throwable e) {
    if (e instanceof UnsupportedClassVersionError) {
      return "this is Java " + System.getProperty("java.version") + ". Use Java 11 or later.";
    }
    String text = e instanceof SetupException ? e.getMessage() : e.toString();
    return text.replace('\n', ' ');
  }
}
