import java.util.List;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/** A shuffle, a query with generated code, and a task that fails, all on the loopback address. */
public class SparkJob implements Runnable {
  @Override
  public void run() {
    SparkSession session =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
    try (JavaSparkContext spark = new JavaSparkContext(session.sparkContext())) {
      List<String> words = List.of("the quick brown fox jumps over the lazy dog".split(" "));
      System.out.println(
          new TreeMap<>(
              spark
                  .parallelize(words, 3)
                  .mapToPair(word -> new Tuple2<>(word, 1))
                  .reduceByKey(Integer::sum)
                  .collectAsMap()));
      session.sql("SELECT id % 3 AS k, sum(id) FROM range(1000) GROUP BY k ORDER BY k").show();
      System.out.println(Observed.serialized(StorageLevel.MEMORY_AND_DISK()));
      System.out.println(Observed.serialized(session.range(1).schema()));
      try {
        spark.parallelize(words, 1).map(Integer::valueOf).collect();
      } catch (Exception e) {
        e.getCause().printStackTrace(System.out);
      }
    }
  }
}
