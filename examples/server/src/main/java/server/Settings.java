package server;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;

/** The command line. */
final class Settings {
  static final String USAGE =
      "server [--threads N] [--requests N] [--pause-ms N] [--graphs] [--slow-at N] [--slow-ms N]";
  private static final int MAX_THREADS = 256;
  private static final int MAX_NUMBER = 999_999_999;

  int threads = 4;
  long requests = Long.MAX_VALUE;
  Duration pause = Duration.ofMillis(1);
  boolean graphs;
  long slowAt;
  Duration slowTime = Duration.ofMillis(500);

  /** Throws {@link IllegalArgumentException} for a wrong argument. */
  Settings(String[] args) {
    for (Iterator<String> words = List.of(args).iterator(); words.hasNext(); ) {
      String flag = words.next();
      switch (flag) {
        case "--threads":
          threads = number(flag, words, 1, MAX_THREADS);
          break;
        case "--requests":
          requests = number(flag, words, 1, MAX_NUMBER);
          break;
        case "--pause-ms":
          pause = Duration.ofMillis(number(flag, words, 0, MAX_NUMBER));
          break;
        case "--graphs":
          graphs = true;
          break;
        case "--slow-at":
          slowAt = number(flag, words, 1, MAX_NUMBER);
          break;
        case "--slow-ms":
          slowTime = Duration.ofMillis(number(flag, words, 1, MAX_NUMBER));
          break;
        default:
          throw new IllegalArgumentException("There is no '" + flag + "'");
      }
    }
  }

  boolean isEndless() {
    return requests == Long.MAX_VALUE;
  }

  private static int number(String flag, Iterator<String> words, int least, int most) {
    String word = words.hasNext() ? words.next() : "";
    int value = word.matches("\\d{1,9}") ? Integer.parseInt(word) : -1;
    if (value < least || value > most) {
      throw new IllegalArgumentException(flag + " needs a number from " + least + " to " + most);
    }
    return value;
  }
}
