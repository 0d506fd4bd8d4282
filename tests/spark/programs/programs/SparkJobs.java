package programs;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Usage: SparkJobs NOTES STEP.... Runs the steps in turn; most are one job each. */
public final class SparkJobs {
  private static final int PARTITIONS = 8;

  private JavaSparkContext spark = new JavaSparkContext(new SparkConf());
  private JavaPairRDD<Integer, Integer> shuffled;
  private Future<Void> held;

  private SparkJobs() {}

  public static void main(String[] args) throws Exception {
    SparkJobs jobs = new SparkJobs();
    for (String step : List.of(args).subList(1, args.length)) {
      jobs.run(step, args[0]);
    }
    System.out.println("done");
  }

  private void run(String step, String notes) throws Exception {
    switch (step) {
      case "meet":
        numbers(2).foreach(number -> SparkWork.meet(notes));
        break;
      case "shuffle":
      case "shuffle-and-block":
        boolean blocks = step.endsWith("block");
        shuffled =
            numbers(PARTITIONS)
                .mapToPair(number -> new Tuple2<>(SparkWork.map(notes, number, blocks), 1))
                .reduceByKey(Integer::sum, 2);
        shuffled.foreachPartition(pairs -> SparkWork.plain(notes));
        break;
      case "straggle":
        numbers(PARTITIONS).foreach(number -> SparkWork.straggleIf(notes, number == 5));
        break;
      case "flood":
        numbers(1).foreach(number -> SparkWork.flood());
        break;
      case "reuse-and-fail":
        shuffled.foreachPartition(pairs -> SparkWork.failAtFirst(notes));
        break;
      case "pause":
        Thread.sleep(2_000);
        break;
      case "await-go":
        SparkWork.await(notes, "go");
        break;
      case "hold":
        held = numbers(1).foreachAsync(number -> SparkWork.hold(notes));
        SparkWork.await(notes, "held");
        break;
      case "release":
        Files.writeString(Path.of(notes, "released"), "");
        held.get();
        break;
      case "stop":
        spark.stop();
        break;
      case "start":
        spark = new JavaSparkContext(new SparkConf());
        break;
      default:
        throw new IllegalArgumentException(step);
    }
  }

  private JavaRDD<Integer> numbers(int count) {
    return spark.parallelize(IntStream.range(0, count).boxed().collect(Collectors.toList()), count);
  }
}
