import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.training.loss.Loss;
import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;

/** Trains on four batches, with the kind of loop that the argument names. */
public class Training {
  public static void main(String[] args) throws Exception {
    try (Model model = Model.newInstance("linear")) {
      model.setBlock(Linear.builder().setUnits(1).build());
      try (Trainer trainer = model.newTrainer(new DefaultTrainingConfig(Loss.l2Loss()))) {
        trainer.initialize(new Shape(2, 3));
        train(args[0], trainer, batches(trainer.getManager(), 4));
      }
    }
  }

  static void train(String loop, Trainer trainer, Dataset data) throws Exception {
    if (loop.equals("fit")) {
      EasyTrain.fit(trainer, 1, data, batches(trainer.getManager(), 2));
      return;
    }
    for (Batch batch : trainer.iterateDataset(data)) {
      if (loop.equals("annotated")) {
        annotatedStep(trainer, batch);
      } else {
        step(trainer, batch);
      }
      batch.close();
      if (loop.equals("marked")) {
        GpuProf.step();
      }
    }
  }

  @GpuRegion(step = true)
  static void annotatedStep(Trainer trainer, Batch batch) {
    step(trainer, batch);
  }

  static void step(Trainer trainer, Batch batch) {
    try (GradientCollector collector = trainer.newGradientCollector()) {
      NDList predictions = trainer.forward(batch.getData());
      collector.backward(trainer.getLoss().evaluate(batch.getLabels(), predictions));
    }
    trainer.step();
  }

  static Dataset batches(NDManager manager, int count) {
    return new ArrayDataset.Builder()
        .setData(manager.randomNormal(new Shape(2 * count, 3)))
        .optLabels(manager.ones(new Shape(2 * count, 1)))
        .setSampling(2, false)
        .build();
  }
}
