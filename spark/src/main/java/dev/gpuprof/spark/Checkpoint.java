package dev.gpuprof.spark;

import java.nio.file.Path;

/** The part of a recording that will never change again. */
final class Checkpoint {
  final Path folder;
  final int segments;
  final long journalBytes;

  /** Whether the segments hold all that was recorded and, for the last, recording has stopped. */
  final boolean isWhole;

  Checkpoint(Path folder, int segments, long journalBytes, boolean isWhole) {
    this.isWhole = isWhole;
    this.folder = folder;
    this.segments = segments;
    this.journalBytes = journalBytes;
  }
}
