import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDList;
import ai.djl.nn.Activation;
import ai.djl.translate.BasicTranslator;
import ai.djl.translate.NoBatchifyTranslator;
import ai.djl.translate.TranslateException;
import ai.djl.translate.Translator;
import ai.djl.translate.TranslatorContext;
import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.util.List;

/** Each way to call a predictor, in a region that is named for it. */
public class Predictions {
  static class Floats implements Translator<Float, Float> {
    @Override
    public NDList processInput(TranslatorContext context, Float input) throws Exception {
      return new NDList(context.getNDManager().create(input.floatValue()));
    }

    @Override
    public Float processOutput(TranslatorContext context, NDList list) {
      return list.singletonOrThrow().getFloat();
    }
  }

  static class Unbatched extends Floats implements NoBatchifyTranslator<Float, Float> {}

  /** Runs a second model on the input first. */
  static class Encoding extends Floats {
    @Override
    public NDList processInput(TranslatorContext context, Float input) throws Exception {
      try (Predictor<Float, Float> encoder = context.getModel().newPredictor(new Floats())) {
        return super.processInput(context, encoder.predict(input));
      }
    }
  }

  public static void main(String[] args) {
    Floats floats = new Floats();
    try (Model model = Model.newInstance("relu")) {
      model.setBlock(Activation.reluBlock());
      predict("one", model, floats, 1f);
      predict("batch", model, floats, -1f, 2f);
      predict("unbatched", model, new Unbatched(), -1f, 2f);
      predict("wrapped", model, new BasicTranslator<>(floats, floats::processOutput), 3f);
      predict("failing", model, floats, (Float) null);
      predict("nested", model, new Encoding(), 4f);
    }
  }

  static void predict(String name, Model model, Translator<Float, Float> translator, Float... in) {
    try (Region region = GpuProf.region(name);
        Predictor<Float, Float> predictor = model.newPredictor(translator)) {
      System.out.println(
          in.length == 1 ? predictor.predict(in[0]) : predictor.batchPredict(List.of(in)));
    } catch (TranslateException e) {
      System.out.println(e.getCause().getClass().getSimpleName());
    }
  }
}
