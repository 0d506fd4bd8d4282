package dev.gpuprof.jmh;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs the benchmarks under the agent, with allocation figures. Takes JMH's own options. */
public final class Benchmarks {
  private Benchmarks() {}

  public static void main(String[] args)
      throws CommandLineOptionException, IOException, RunnerException {
    Path recordings = Files.createTempDirectory("gpuprof-jmh-");
    String agent =
        String.format(
            "-javaagent:%s=out=%s/%%p,start=manual,gpu=off,export=off,summary=off",
            System.getProperty("gpuprof.agent"), recordings);
    try {
      new Runner(
              new OptionsBuilder()
                  .parent(new CommandLineOptions(args))
                  .jvmArgsAppend(agent)
                  .addProfiler(GCProfiler.class)
                  .addProfiler(LossProfiler.class, recordings.toString())
                  .shouldFailOnError(true)
                  .build())
          .run();
    } finally {
      delete(recordings);
    }
  }

  static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toArray(Path[]::new)) {
        Files.delete(file);
      }
    }
  }
}
