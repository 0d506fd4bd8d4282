package dev.gpuprof.spark;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/** Asks the driver about each attempt of a stage, again while its listener lags behind. */
final class StageLookup {
  private static final Duration ASKING_TIME = Duration.ofMinutes(1);
  private static final long LONGEST_PAUSE_MILLIS = 500;

  private final BiFunction<Integer, Integer, String[]> driver;
  private final Duration patience;
  private final Map<Long, Question> questions = new Recent<>(1_000);
  private final ScheduledExecutorService asker = Threads.worker("stages");

  /** The tasks of one attempt of a stage share one wait, of at most {@code patience}. */
  StageLookup(BiFunction<Integer, Integer, String[]> driver, Duration patience) {
    this.driver = driver;
    this.patience = patience;
  }

  Stage find(int id, int attempt) {
    Question question = question(id, attempt);
    try {
      question.answered.await(Threads.nanosUntil(question.waitsUntil), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      // Spark is killing the task.
      Thread.currentThread().interrupt();
    }
    return question.stage;
  }

  void close() {
    asker.shutdownNow();
  }

  private synchronized Question question(int id, int attempt) {
    return questions.computeIfAbsent(
        Stage.key(id, attempt),
        key -> {
          Question question = new Question(id, attempt);
          asker.execute(question);
          return question;
        });
  }

  private final class Question implements Runnable {
    final CountDownLatch answered = new CountDownLatch(1);
    final long waitsUntil = Threads.deadlineIn(patience);
    volatile Stage stage = Stage.UNKNOWN;

    private final long asksUntil = Threads.deadlineIn(ASKING_TIME);
    private final int id;
    private final int attempt;
    private long pauseMillis = 2;

    Question(int id, int attempt) {
      this.id = id;
      this.attempt = attempt;
    }

    @Override
    public void run() {
      String[] fields = driver.apply(id, attempt);
      if (fields.length > 0) {
        stage = Stage.fromFields(fields);
        answered.countDown();
      } else if (Threads.nanosUntil(asksUntil) > 0) {
        pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
        asker.schedule(this, pauseMillis, TimeUnit.MILLISECONDS);
      }
    }
  }
}
