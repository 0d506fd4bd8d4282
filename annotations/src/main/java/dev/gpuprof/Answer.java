package dev.gpuprof;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** The agent's answer to a question. Rows of a kind that this version does not know are ignored. */
final class Answer {
  private final List<Row> rows = new ArrayList<>();

  Answer(String... texts) {
    for (String text : texts) {
      rows.add(new Row(text));
    }
  }

  /** Has no rows without the agent, or with one that does not know the question. */
  static Answer to(String question) {
    String[] texts = AgentBridge.ask(question);
    return texts == null ? new Answer() : new Answer(texts);
  }

  boolean isEmpty() {
    return rows.isEmpty();
  }

  /** If there is none, a row whose fields are all unknown. */
  Row first(String kind) {
    for (Row row : rows) {
      if (row.is(kind)) {
        return row;
      }
    }
    return new Row(kind);
  }

  <T> List<T> all(String kind, Function<Row, T> read) {
    List<T> values = new ArrayList<>();
    for (Row row : rows) {
      if (row.is(kind)) {
        values.add(read.apply(row));
      }
    }
    return Collections.unmodifiableList(values);
  }
}
