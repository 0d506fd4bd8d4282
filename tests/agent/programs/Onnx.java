import static java.nio.charset.StandardCharsets.ISO_8859_1;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;

/** Calls each of the seven overloads of OrtSession.run, and makes one call that fails. */
public class Onnx {
  public static void main(String[] args) throws OrtException {
    OrtEnvironment environment = OrtEnvironment.getEnvironment();
    try (OrtSession session = environment.createSession(reluModel());
        OrtSession.RunOptions options = new OrtSession.RunOptions();
        OnnxTensor x = OnnxTensor.createTensor(environment, new float[] {-1, 2})) {
      try {
        session.run(Map.of("misspelt", x));
      } catch (OrtException e) {
        System.out.println("refused");
      }
      Map<String, OnnxTensor> inputs = Map.of("x", x);
      Set<String> outputs = Set.of("y");
      Map<String, OnnxValue> none = Map.of();
      print(session.run(inputs));
      print(session.run(inputs, options));
      print(session.run(inputs, outputs));
      print(session.run(inputs, outputs, options));
      print(session.run(inputs, outputs, none));
      print(session.run(inputs, outputs, none, options));
      try (OnnxTensor y = OnnxTensor.createTensor(environment, new float[2])) {
        print(session.run(inputs, Map.of("y", y)));
      }
    }
  }

  private static void print(OrtSession.Result result) throws OrtException {
    try (result) {
      System.out.println(Arrays.toString((float[]) result.get(0).getValue()));
    }
  }

  /** y = Relu(x) for two floats, as a ModelProto. The numbers are those of onnx.proto's fields. */
  private static byte[] reluModel() {
    String shape = field(1, field(1, 2));
    String type = field(1, field(1, 1) + field(2, shape));
    String node = field(1, "x") + field(2, "y") + field(4, "Relu");
    String input = field(1, "x") + field(2, type);
    String output = field(1, "y") + field(2, type);
    String graph = field(1, node) + field(2, "relu") + field(11, input) + field(12, output);
    String operatorSet = field(2, 14);
    return (field(1, 8) + field(7, graph) + field(8, operatorSet)).getBytes(ISO_8859_1);
  }

  // Protocol Buffers' encoding, a character a byte, for values and lengths under 128.

  private static String field(int number, int value) {
    return "" + (char) (number << 3) + (char) value;
  }

  private static String field(int number, String bytes) {
    return "" + (char) (number << 3 | 2) + (char) bytes.length() + bytes;
  }
}
