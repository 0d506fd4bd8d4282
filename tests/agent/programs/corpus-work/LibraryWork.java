import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import com.google.common.hash.Hashing;
import com.google.common.reflect.TypeToken;
import groovy.util.Eval;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;
import junit.framework.TestCase;
import junit.framework.TestResult;
import kotlin.Pair;
import kotlin.sequences.Sequence;
import kotlin.sequences.SequencesKt;
import kotlin.text.Regex;
import scala.collection.immutable.Range;
import scala.math.Ordering$;

/** Real calls into each library of the corpus. What it prints must not depend on the agent. */
public class LibraryWork implements Runnable {
  private static final String TEXT = "the quick brown fox jumps over the lazy dog";

  @Override
  public void run() {
    guava();
    kotlin();
    scala();
    junit();
    System.out.println(Eval.me("(1..10).collect { it * it }.sum()"));
  }

  private static void guava() {
    List<String> words = Splitter.on(' ').splitToList(TEXT);
    System.out.println(Observed.serialized(ImmutableMultiset.copyOf(words)));
    System.out.println(Observed.serialized(ImmutableTable.of(1, 2, "cell")));
    System.out.println(Observed.serialized(Ordering.<String>natural().reverse()).min(words));
    System.out.println(Hashing.murmur3_128().hashString(TEXT, StandardCharsets.UTF_8));
    System.out.println(new TypeToken<List<String>>() {}.getSupertype(Iterable.class));
    Function<List<String>, List<String>> reverse =
        (Function<List<String>, List<String>> & Serializable) Lists::reverse;
    System.out.println(Observed.serialized(reverse).apply(words));

    LoadingCache<String, Integer> cache =
        CacheBuilder.newBuilder().maximumSize(2).build(CacheLoader.from(Integer::valueOf));
    System.out.println(cache.getUnchecked("42"));
    Observed.failure(() -> cache.get("forty-two"));
    // The JVM makes this message from the method's bytecode.
    Observed.failure(() -> Lists.partition(words, 2).get(0).toArray((String[]) null));
    Observed.failure(() -> ImmutableMultiset.copyOf((String[]) null));
  }

  private static void kotlin() {
    Sequence<Integer> powers = SequencesKt.generateSequence(1, n -> n < 1000 ? 2 * n : null);
    System.out.println(SequencesKt.toList(SequencesKt.windowed(powers, 3, 2, true)));
    System.out.println(Observed.serialized(new Regex("[aeiou]")).replace(TEXT, "_"));
    System.out.println(Observed.serialized(new Pair<>("has no", "serialVersionUID")));
    Observed.failure(() -> SequencesKt.single(SequencesKt.map(powers, n -> 1 / (n - 1))));
  }

  private static void scala() {
    Range numbers = new Range.Inclusive(1, 20, 3);
    System.out.println(Observed.serialized(numbers.toList()).mkString("+"));
    // This holds one of the library's own lambdas.
    System.out.println(Observed.serialized(Ordering$.MODULE$.fromLessThan(new Less())).lt(1, 2));
    System.out.println(Observed.serialized(new Less().curried()).apply(2).apply(1));
    Observed.failure(() -> numbers.toVector().apply(99));
  }

  private static final class Less
      implements scala.Function2<Integer, Integer, Object>, Serializable {
    @Override
    public Object apply(Integer one, Integer other) {
      return one < other;
    }
  }

  /** TestCase.runBare reaches its finally block by jsr. */
  private static void junit() {
    TestResult result =
        new TestCase("old") {
          @Override
          protected void runTest() {
            assertEquals(1, 2);
          }

          @Override
          protected void tearDown() {
            System.out.println("torn down");
          }
        }.run();
    System.out.println(((junit.framework.TestFailure) result.failures().nextElement()).trace());
  }
}
