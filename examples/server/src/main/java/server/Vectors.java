package server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.StringJoiner;

/** The body of a request or an answer: numbers with spaces between them. */
final class Vectors {
  static final int MAX_BYTES = 4096;

  private Vectors() {}

  static byte[] write(int[] values) {
    StringJoiner text = new StringJoiner(" ", "", "\n");
    for (int value : values) {
      text.add(Integer.toString(value));
    }
    return text.toString().getBytes(US_ASCII);
  }

  /** Throws {@link IllegalArgumentException} unless it is an input of the network. */
  static int[] read(byte[] body) {
    String[] words = new String(body, US_ASCII).replace('\n', ' ').trim().split(" ");
    if (body.length > MAX_BYTES || words.length != Network.WIDTH) {
      throw new IllegalArgumentException("send " + Network.WIDTH + " whole numbers");
    }
    return Arrays.stream(words).mapToInt(Integer::parseInt).toArray();
  }
}
