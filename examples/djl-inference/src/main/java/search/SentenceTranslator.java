package search;

import ai.djl.modality.nlp.DefaultVocabulary;
import ai.djl.modality.nlp.Vocabulary;
import ai.djl.modality.nlp.bert.BertFullTokenizer;
import ai.djl.ndarray.NDList;
import ai.djl.translate.Batchifier;
import ai.djl.translate.PaddingStackBatchifier;
import ai.djl.translate.Translator;
import ai.djl.translate.TranslatorContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Turns a sentence into the encoder's tokens, and the encoder's output into floats. */
final class SentenceTranslator implements Translator<String, float[]> {
  /** The model's limit of 256, less the two markers. */
  private static final int MAX_TOKENS = 254;

  private final Vocabulary vocabulary;
  private final BertFullTokenizer tokenizer;

  SentenceTranslator(Path vocabularyFile) throws IOException {
    vocabulary =
        DefaultVocabulary.builder()
            .addFromTextFile(vocabularyFile)
            .optUnknownToken("[UNK]")
            .build();
    tokenizer = new BertFullTokenizer(vocabulary, true);
  }

  @Override
  public NDList processInput(TranslatorContext context, String sentence) {
    List<String> tokens = new ArrayList<>(List.of("[CLS]"));
    tokenizer.tokenize(sentence).stream().limit(MAX_TOKENS).forEach(tokens::add);
    tokens.add("[SEP]");
    long[] ids = tokens.stream().mapToLong(vocabulary::getIndex).toArray();
    return new NDList(context.getNDManager().create(ids));
  }

  @Override
  public float[] processOutput(TranslatorContext context, NDList output) {
    return output.singletonOrThrow().toFloatArray();
  }

  @Override
  public Batchifier getBatchifier() {
    return PaddingStackBatchifier.builder()
        .optIncludeValidLengths(false)
        .addPad(0, 0, manager -> manager.create(new long[] {Encoder.PADDING}))
        .build();
  }
}
