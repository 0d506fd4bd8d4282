package dev.gpuprof.jmh;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.ExternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * Reports how many events each fork dropped, since dropping is cheaper than recording and would
 * flatter the times. Then deletes the fork's recording.
 */
public final class LossProfiler implements ExternalProfiler {
  private static final Pattern RING_FULL = Pattern.compile("\\{[^{}]*\"ring_full\"[^{}]*}");
  private static final Pattern COUNT = Pattern.compile("\"count\":\\s*(\\d+)");

  private final Path recordings;

  public LossProfiler(String recordings) {
    this.recordings = Path.of(recordings);
  }

  @Override
  public Collection<ScalarResult> afterTrial(
      BenchmarkResult result, long pid, File stdout, File stderr) {
    Path recording = recordings.resolve(Long.toString(pid));
    try {
      Matcher loss = RING_FULL.matcher(report(recording));
      Matcher count = COUNT.matcher(loss.find() ? loss.group() : "");
      long dropped = count.find() ? Long.parseLong(count.group(1)) : 0;
      Benchmarks.delete(recording);
      return List.of(new ScalarResult("dropped", dropped, "events", AggregationPolicy.SUM));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String report(Path recording) throws IOException {
    Path command = Path.of(System.getProperty("gpuprof.agent")).resolveSibling("gpuprof");
    Process process =
        new ProcessBuilder(command.toString(), "report", recording.toString(), "--json")
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    byte[] report = process.getInputStream().readAllBytes();
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException("gpuprof cannot read " + recording);
    }
    return new String(report, StandardCharsets.UTF_8);
  }

  @Override
  public String getDescription() {
    return "Events that gpuprof dropped";
  }

  @Override
  public Collection<String> addJVMInvokeOptions(BenchmarkParams params) {
    return List.of();
  }

  @Override
  public Collection<String> addJVMOptions(BenchmarkParams params) {
    return List.of();
  }

  @Override
  public void beforeTrial(BenchmarkParams params) {}

  @Override
  public boolean allowPrintOut() {
    return true;
  }

  @Override
  public boolean allowPrintErr() {
    return true;
  }
}
