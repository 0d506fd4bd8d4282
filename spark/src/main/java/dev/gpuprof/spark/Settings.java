package dev.gpuprof.spark;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/** The {@code spark.gpuprof.*} keys. The agent judges the values of its own options. */
final class Settings {
  /** The id of the one executor of {@code local[N]}. */
  static final String LOCAL_EXECUTOR = "driver";

  private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) *(ms|s|min|h)");
  private static final Map<String, Integer> MILLIS =
      Map.of("ms", 1, "s", 1_000, "min", 60_000, "h", 3_600_000);

  final String out;
  final String localDir;
  final Duration uploadPeriod;
  final Duration uploadWait;

  /** By their keys as the user wrote them. */
  final Map<String, String> agentOptions = new TreeMap<>();

  private final Map<String, String> own = new HashMap<>();
  private final Ranges executors;
  private final Ranges jobs;
  private final Ranges stages;

  /** The keys come without their prefix. */
  Settings(Map<String, String> given) throws Refusal {
    given.forEach(
        (key, value) -> {
          if (Keys.isAmong(key, Keys.OF_PLUGIN)) {
            own.put(Keys.normal(key), value.strip());
          } else {
            agentOptions.put(key, value.strip());
          }
        });
    out = text("out", "gpuprof");
    localDir = text("local_dir", System.getProperty("java.io.tmpdir"));
    uploadPeriod = time("upload_period", "30s");
    uploadWait = time("upload_wait", "20s");
    executors = ranges("executors");
    jobs = ranges("jobs");
    stages = ranges("stages");
    for (String key : agentOptions.keySet()) {
      String reason = Keys.whyRefused(key, picksTasks());
      if (reason != null) {
        throw new Refusal(Keys.PREFIX + key + " can't be used: " + reason);
      }
    }
  }

  static Settings of(SparkConf conf) throws Refusal {
    Map<String, String> given = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAllWithPrefix(Keys.PREFIX)) {
      given.put(entry._1(), entry._2());
    }
    return new Settings(given);
  }

  boolean picksTasks() {
    return jobs != Ranges.ALL || stages != Ranges.ALL;
  }

  boolean picksExecutor(String id) {
    return !id.matches("\\d{1,18}") || executors.contains(Long.parseLong(id));
  }

  /** A job that is not known counts as picked: too much is better than a gap. */
  boolean picksStage(int stage, Integer job) {
    return stages.contains(stage) && (job == null || jobs.contains(job));
  }

  /** The agent's options, but for {@code out}. */
  String optionsText() throws Refusal {
    List<String> pairs = new ArrayList<>(List.of("export=off"));
    if (picksTasks()) {
      pairs.add("start=manual");
      // A detach at every gap between stages would cost time and GPU memory.
      if (!Keys.isAmong("detach", agentOptions.keySet())) {
        pairs.add("detach=off");
      }
    }
    for (Map.Entry<String, String> option : agentOptions.entrySet()) {
      pairs.add(pair(option.getKey(), option.getValue()));
    }
    return String.join(",", pairs);
  }

  static String pair(String key, String value) throws Refusal {
    if (value.matches("[^,\"']*")) {
      return key + "=" + value;
    }
    for (String quote : List.of("\"", "'")) {
      if (!value.contains(quote)) {
        return key + "=" + quote + value + quote;
      }
    }
    throw badValue(key, value, "use a value without both kinds of quote");
  }

  private String text(String key, String otherwise) throws Refusal {
    String text = own.getOrDefault(Keys.normal(key), otherwise);
    if (text.isEmpty()) {
      throw new Refusal(Keys.PREFIX + key + " needs a value");
    }
    return text;
  }

  private Duration time(String key, String otherwise) throws Refusal {
    String text = text(key, otherwise);
    Matcher time = TIME.matcher(text.toLowerCase(Locale.ROOT));
    double millis =
        time.matches() ? Double.parseDouble(time.group(1)) * MILLIS.get(time.group(2)) : 0;
    if (millis < 100 || millis > Duration.ofDays(1).toMillis()) {
      throw badValue(key, text, "use a time from 100ms to 24h with its unit, as in 30s or 2min");
    }
    return Duration.ofMillis((long) millis);
  }

  private Ranges ranges(String key) throws Refusal {
    String text = text(key, "all");
    Ranges ranges = Ranges.parse(text);
    if (ranges == null) {
      throw badValue(key, text, "use all, or ids and ranges as in 0,2-5,9-");
    }
    return ranges;
  }

  private static Refusal badValue(String key, String value, String expected) {
    return new Refusal(Keys.PREFIX + key + " can't be \"" + value + "\": " + expected);
  }
}
