package dev.gpuprof.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Properties;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.junit.jupiter.api.Test;

class QueryNamesTest {
  private static final String FROM_POOL =
      "$anonfun$withThreadLocalCaptured$2 at FutureTask.java:264";

  /** Has the name and the methods of Spark SQL's event. */
  public static final class SparkListenerSQLExecutionStart implements SparkListenerEvent {
    public long executionId() {
      return 7;
    }

    public String description() {
      return "select *\n  from embeddings";
    }
  }

  @Test
  void onlyAStageThatIsNamedAfterThePoolTakesItsQuerysDescription() {
    QueryNames queries = new QueryNames();
    queries.note(new SparkListenerSQLExecutionStart());
    Properties properties = new Properties();
    assertEquals(FROM_POOL, queries.nameOf(FROM_POOL, properties));
    properties.setProperty("spark.sql.execution.id", "7");
    assertEquals("select * from embeddings", queries.nameOf(FROM_POOL, properties));
    assertEquals("count at Job.java:42", queries.nameOf("count at Job.java:42", properties));
  }
}
