package dev.gpuprof;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Optional;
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

  /** Empty too if the JVM's encoding of file names can't spell it. */
  Optional<Path> path(int field) {
    try {
      return text(field).isEmpty() ? Optional.empty() : Optional.of(Paths.get(text(field)));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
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
