package dev.gpuprof;

import java.util.OptionalLong;

/**
 * One row of an {@link Answer}: its kind and then its fields, with a NUL between them. Agents only
 * add fields at the end, so one that is missing is unknown, as an empty one is.
 */
final class Row {
  private final String[] parts;

  Row(String text) {
    parts = text.split("\0", -1);
  }

  boolean is(String kind) {
    return parts[0].equals(kind);
  }

  String text(int field) {
    return field + 1 < parts.length ? parts[field + 1] : "";
  }

  boolean flag(int field) {
    return text(field).equals("true");
  }

  /** Zero if it is unknown. */
  long number(int field) {
    return optionalNumber(field).orElse(0);
  }

  OptionalLong optionalNumber(int field) {
    String text = text(field);
    return text.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.parseUnsignedLong(text));
  }
}
