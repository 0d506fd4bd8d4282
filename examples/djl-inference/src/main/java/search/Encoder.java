package search;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.LambdaBlock;
import ai.djl.nn.core.Embedding;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.LayerNorm;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The network of all-MiniLM-L6-v2: a BERT encoder whose outputs are averaged over the sentence. */
final class Encoder {
  static final long PADDING = 0;

  private static final int LAYERS = 6;
  private static final int HEADS = 12;
  private static final int WIDTH = 384;
  private static final int HEAD_WIDTH = WIDTH / HEADS;

  private final Map<String, NDArray> weights = new HashMap<>();

  Encoder(NDManager manager, Path safetensors) throws IOException {
    try (InputStream file = Files.newInputStream(safetensors)) {
      NDList.decode(manager, file).forEach(array -> weights.put(array.getName(), array));
    }
  }

  /** From a batch of token ids to a vector of length one for each sentence. */
  Block asBlock() {
    return LambdaBlock.singleton(this::encode);
  }

  private NDArray encode(NDArray tokens) {
    NDArray present = tokens.neq(PADDING).toType(DataType.FLOAT32, false);
    // Added to the attention scores, this takes padding out of the softmax.
    NDArray mask = present.sub(1).mul(1e9f).expandDims(1).expandDims(1);
    NDArray x = embed(tokens);
    for (int i = 0; i < LAYERS; i++) {
      x = layer(x, mask, "encoder.layer." + i);
    }
    return x.mul(present.expandDims(2)).sum(new int[] {1}).normalize(2, 1);
  }

  private NDArray embed(NDArray tokens) {
    NDArray positions = tokens.getManager().arange(0, (int) tokens.size(1), 1, DataType.INT64);
    NDArray sum =
        lookUp(tokens, "embeddings.word_embeddings")
            .add(lookUp(positions, "embeddings.position_embeddings"))
            .add(lookUp(positions.zerosLike(), "embeddings.token_type_embeddings"));
    return normalize(sum, "embeddings.LayerNorm");
  }

  private NDArray layer(NDArray input, NDArray mask, String name) {
    NDArray attended = attend(input, mask, name + ".attention.self");
    NDArray x = dense(attended, name + ".attention.output.dense").add(input);
    x = normalize(x, name + ".attention.output.LayerNorm");
    NDArray wide = Activation.gelu(dense(x, name + ".intermediate.dense"));
    return normalize(dense(wide, name + ".output.dense").add(x), name + ".output.LayerNorm");
  }

  private NDArray attend(NDArray x, NDArray mask, String name) {
    NDArray queries = splitHeads(dense(x, name + ".query"));
    NDArray keys = splitHeads(dense(x, name + ".key"));
    NDArray values = splitHeads(dense(x, name + ".value"));
    NDArray scores = queries.matMul(keys.swapAxes(2, 3)).div(Math.sqrt(HEAD_WIDTH)).add(mask);
    return scores.softmax(-1).matMul(values).swapAxes(1, 2).reshape(x.getShape());
  }

  private static NDArray splitHeads(NDArray x) {
    return x.reshape(x.size(0), x.size(1), HEADS, HEAD_WIDTH).swapAxes(1, 2);
  }

  private NDArray lookUp(NDArray ids, String name) {
    return Embedding.embedding(ids, weight(name), SparseFormat.DENSE).singletonOrThrow();
  }

  private NDArray dense(NDArray x, String name) {
    return Linear.linear(x, weight(name), bias(name)).singletonOrThrow();
  }

  private NDArray normalize(NDArray x, String name) {
    return LayerNorm.layerNorm(x, new Shape(WIDTH), weight(name), bias(name), 1e-12f)
        .singletonOrThrow();
  }

  private NDArray weight(String name) {
    return weights.get(name + ".weight");
  }

  private NDArray bias(String name) {
    return weights.get(name + ".bias");
  }
}
