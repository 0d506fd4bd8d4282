package programs;

import static programs.Regions.in;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.function.LongSupplier;

/**
 * Usage: {@code ResNet compare|train|threads|serve|endless BATCH [ROUNDS]}. With {@code
 * start=manual}, the recording leaves out the warm-up.
 */
final class ResNet {
  private static final int WARM_UP_ROUNDS = 3;
  private static final int INFERENCES_A_ROUND = 3;

  private final int batch;
  private final int rounds;

  private ResNet(int batch, int rounds) {
    this.batch = batch;
    this.rounds = rounds;
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    int rounds = args.length > 2 ? Integer.parseInt(args[2]) : 1;
    ResNet.class.getDeclaredMethod(args[0]).invoke(new ResNet(Integer.parseInt(args[1]), rounds));
  }

  void compare() {
    Classifier predictor = new Classifier(batch, false);
    Classifier trainer = new Classifier(batch, true);
    warmUpAndRecord(
        () -> {
          repeat(INFERENCES_A_ROUND, predictor::infer);
          trainer.step();
        });
  }

  void train() {
    warmUpAndRecord(new Classifier(batch, true)::step);
  }

  /** Two models, which differ by one in their batch, train alone and then at the same time. */
  void threads() {
    Classifier first = new Classifier(batch, true);
    Classifier second = new Classifier(batch + 1, true);
    warmUpAndRecord(
        () -> {
          step("first alone", first, first::forward);
          step("second alone", second, second::forward);
          step("first handed over", first, () -> elsewhere(first::forward).join());

          Phaser together = new Phaser(2);
          CompletableFuture<Long> other = elsewhere(() -> stepWith(together, "second", second));
          stepWith(together, "first", first);
          other.join();
        });
  }

  /** The two backward passes start at the same moment. */
  private static long stepWith(Phaser together, String name, Classifier classifier) {
    try {
      step(
          name + " together",
          classifier,
          () -> {
            long loss = classifier.forward();
            together.arriveAndAwaitAdvance();
            return loss;
          });
    } finally {
      together.arriveAndDeregister();
    }
    return 0;
  }

  private static void step(String backwardRegion, Classifier classifier, LongSupplier forward) {
    for (int i = 0; i < Classifier.MICRO_BATCHES; i++) {
      long loss = forward.getAsLong();
      in(backwardRegion, () -> Torch.backward(loss));
      Torch.free(loss);
    }
    classifier.update();
  }

  private static CompletableFuture<Long> elsewhere(LongSupplier work) {
    return CompletableFuture.supplyAsync(work::getAsLong, task -> new Thread(task).start());
  }

  /** Trains until there is input. */
  void endless() throws IOException {
    Classifier trainer = new Classifier(batch, true);
    repeat(WARM_UP_ROUNDS, trainer::step);
    System.out.println("training");
    while (System.in.available() == 0) {
      trainer.step();
    }
  }

  /** The benchmark's loop. */
  void serve() {
    Classifier predictor = new Classifier(batch, false);
    Turns.serve(inferences -> round(predictor, inferences), Torch::processCpuNanos);
  }

  @GpuRegion("round")
  private static void round(Classifier predictor, int inferences) {
    repeat(inferences, predictor::infer);
    Torch.synchronize();
  }

  private void warmUpAndRecord(Runnable round) {
    repeat(WARM_UP_ROUNDS, round);
    Torch.synchronize();
    GpuProf.start();
    repeat(rounds, round);
    Torch.synchronize();
  }

  private static void repeat(int times, Runnable work) {
    for (int i = 0; i < times; i++) {
      work.run();
    }
  }
}
