package dev.gpuprof.spark;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.api.plugin.PluginContext;

/** An executor's requests to the driver. Spark would wait two minutes for each answer. */
final class DriverLink {
  private static final int ROUND_TRIPS = 8;
  private static final Duration QUICK = Duration.ofSeconds(1);
  private static final long POLL_MILLIS = 50;

  private final PluginContext context;
  private final ExecutorService asker = Threads.worker("driver");

  DriverLink(PluginContext context) {
    this.context = context;
  }

  /** Returns no fields if there is no answer. Only for a thread that nothing waits for. */
  String[] ask(Request request, Object... arguments) {
    Stream<Object> parts = Stream.concat(Stream.of(request), Stream.of(arguments));
    try {
      return (String[]) context.ask(parts.map(String::valueOf).toArray(String[]::new));
    } catch (Exception e) {
      return new String[0];
    }
  }

  /** Waits a moment for it to arrive. It is still sent after that. */
  void tell(Request request, Object... arguments) throws InterruptedException {
    resultWithin(QUICK, asker.submit(() -> ask(request, arguments)));
  }

  /** Asks until the driver has the answer, and returns null if the time is over first. */
  String await(Request request, Duration limit) throws InterruptedException {
    return within(
        limit,
        () -> {
          long deadline = Threads.deadlineIn(limit);
          String[] answer = ask(request);
          while (answer.length == 0 && Threads.nanosUntil(deadline) > 0) {
            Thread.sleep(POLL_MILLIS);
            answer = ask(request);
          }
          return answer.length == 0 ? null : answer[0];
        });
  }

  /** Tells the agent the driver's time, as of the shortest of some round trips. */
  void compareClocks() throws InterruptedException {
    long[] best = within(QUICK, this::shortestRoundTrip);
    if (best != null) {
      Agent.noteClock(best[0], best[1], best[2]);
    }
  }

  void close() {
    asker.shutdown();
  }

  private long[] shortestRoundTrip() {
    long deadline = Threads.deadlineIn(QUICK.dividedBy(2));
    long[] best = null;
    for (int trip = 0; trip < ROUND_TRIPS && Threads.nanosUntil(deadline) > 0; trip++) {
      long before = System.nanoTime();
      String[] answer = ask(Request.CLOCK);
      long after = System.nanoTime();
      if (answer.length > 0 && (best == null || after - before < best[1] - best[0])) {
        best = new long[] {before, after, Long.parseLong(answer[0])};
      }
    }
    return best;
  }

  private <T> T within(Duration limit, Callable<T> call) throws InterruptedException {
    Future<T> result = asker.submit(call);
    try {
      return resultWithin(limit, result);
    } finally {
      result.cancel(false);
    }
  }

  private static <T> T resultWithin(Duration limit, Future<T> result) throws InterruptedException {
    try {
      return result.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      return null;
    }
  }
}
