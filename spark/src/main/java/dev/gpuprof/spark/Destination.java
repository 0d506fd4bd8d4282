package dev.gpuprof.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;

/** A folder whose files appear whole and never change. */
interface Destination {
  /** A failure may come after the file has appeared, so a repeat must bring the same bytes. */
  void put(String name, InputStream content, long length) throws IOException;

  static String numbered(String stem, int number) {
    return String.format(Locale.ROOT, "%s-%06d", stem, number);
  }
}
