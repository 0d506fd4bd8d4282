package search;

import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.translate.TranslateException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Answers each question with the sentence that is nearest to it in meaning, using DJL. Nothing here
 * knows about the profiler.
 */
public final class Main {
  private static final String USAGE =
      "usage: java -jar djl-inference.jar [--model FOLDER] [QUESTION...]";

  private static final List<String> ANSWERS =
      List.of(
          "Knead the dough, let it rise, then put it in a hot oven.",
          "Trains to the capital leave every hour from platform two.",
          "Take an umbrella: heavy showers are forecast.",
          "Free tensors that you no longer need, or use a smaller batch.",
          "The striker scored twice and his team took the cup.",
          "Puppies need small meals three or four times a day.");

  private static final List<String> QUESTIONS =
      List.of(
          "Will it rain tomorrow?",
          "How often should I feed my young dog?",
          "My neural network runs out of GPU memory",
          "Who won the football match?",
          "How is bread made?");

  private Main() {}

  public static void main(String[] args) throws TranslateException {
    // DJL's libraries are on the class path, so it needs no network.
    System.setProperty("ai.djl.offline", "true");
    System.setProperty("OPT_OUT_TRACKING", "true"); // DJL's telemetry

    Path folder = ModelFiles.defaultFolder();
    List<String> questions = new ArrayList<>();
    for (int i = 0; i < args.length; i++) {
      if (args[i].equals("--model") && i + 1 < args.length) {
        folder = Path.of(args[++i]);
      } else if (args[i].startsWith("--")) {
        System.err.println("Cannot use '" + args[i] + "' like this; " + USAGE);
        System.exit(2);
      } else {
        questions.add(args[i]);
      }
    }

    try {
      answer(questions.isEmpty() ? QUESTIONS : questions, ModelFiles.fetch(folder));
    } catch (IOException e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  private static void answer(List<String> questions, ModelFiles files)
      throws IOException, TranslateException {
    try (Model model = Model.newInstance(ModelFiles.NAME)) {
      System.out.println("Running " + ModelFiles.NAME + " on " + model.getNDManager().getDevice());
      model.setBlock(new Encoder(model.getNDManager(), files.weights).asBlock());
      try (Predictor<String, float[]> predictor =
          model.newPredictor(new SentenceTranslator(files.vocabulary))) {
        List<float[]> answers = predictor.batchPredict(ANSWERS);
        for (String question : questions) {
          printNearest(question, predictor.predict(question), answers);
        }
      }
    }
  }

  private static void printNearest(String question, float[] meaning, List<float[]> answers) {
    int best = 0;
    for (int i = 1; i < answers.size(); i++) {
      if (cosine(meaning, answers.get(i)) > cosine(meaning, answers.get(best))) {
        best = i;
      }
    }
    float similarity = cosine(meaning, answers.get(best));
    System.out.printf(Locale.ROOT, "%s%n  %.3f  %s%n", question, similarity, ANSWERS.get(best));
  }

  /** Both vectors have length one. */
  private static float cosine(float[] a, float[] b) {
    float sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }
}
