package programs;

import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.loss.Loss;
import ai.djl.translate.TranslateException;
import ai.djl.translate.Translator;
import ai.djl.translate.TranslatorContext;
import java.io.IOException;

/** Trains on 5 batches of 8 × 20 and then predicts 3 times, with no word to the profiler. */
public final class UnannotatedDjl implements Translator<Float, Long> {
  public static void main(String[] args) throws IOException, TranslateException {
    try (Model model = Model.newInstance("small")) {
      model.setBlock(
          new SequentialBlock()
              .add(Linear.builder().setUnits(30).build())
              .add(Activation::relu)
              .add(Linear.builder().setUnits(2).build()));
      train(model);
      try (Predictor<Float, Long> predictor = model.newPredictor(new UnannotatedDjl())) {
        for (int i = 0; i < 3; i++) {
          predictor.predict((float) i);
        }
      }
    }
    System.out.println("done");
  }

  private static void train(Model model) throws IOException, TranslateException {
    NDManager manager = model.getNDManager();
    ArrayDataset data =
        new ArrayDataset.Builder()
            .setData(manager.randomNormal(new Shape(40, 20)))
            .optLabels(manager.randomNormal(new Shape(40, 2)))
            .setSampling(8, false)
            .build();
    try (Trainer trainer = model.newTrainer(new DefaultTrainingConfig(Loss.l2Loss()))) {
      trainer.initialize(new Shape(8, 20));
      EasyTrain.fit(trainer, 1, data, null);
    }
  }

  @Override
  public NDList processInput(TranslatorContext context, Float input) {
    return new NDList(context.getNDManager().ones(new Shape(20)).mul(input).sin());
  }

  @Override
  public Long processOutput(TranslatorContext context, NDList output) {
    return output.singletonOrThrow().argMax().getLong();
  }
}
