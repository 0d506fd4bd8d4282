package dev.gpuprof.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Picked ids, written as in {@code 0,2-5,9-}. */
final class Ranges {
  static final Ranges ALL = new Ranges(List.of());

  private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:\\s*(-)\\s*(\\d{1,18})?)?");

  private final List<long[]> bounds;

  private Ranges(List<long[]> bounds) {
    this.bounds = bounds;
  }

  /** Returns null if the text is no such list. */
  static Ranges parse(String text) {
    if (text.strip().equalsIgnoreCase("all")) {
      return ALL;
    }
    List<long[]> bounds = new ArrayList<>();
    for (String item : text.split(",")) {
      Matcher range = RANGE.matcher(item.strip());
      if (!range.matches()) {
        return null;
      }
      long first = Long.parseLong(range.group(1));
      long last = range.group(2) == null ? first : Long.MAX_VALUE;
      if (range.group(3) != null) {
        last = Long.parseLong(range.group(3));
      }
      if (last < first) {
        return null;
      }
      bounds.add(new long[] {first, last});
    }
    return bounds.isEmpty() ? null : new Ranges(bounds);
  }

  boolean contains(long id) {
    return this == ALL || bounds.stream().anyMatch(range -> range[0] <= id && id <= range[1]);
  }
}
