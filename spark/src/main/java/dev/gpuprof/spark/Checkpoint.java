package dev.gpuprof.spark;

import java.nio.file.Path;

/** The part of a recording that will never change again. */
final class Checkpoint {
  final Path folder;
  final int segments;
  final long journalBytes;

  Checkpoint(Path folder, int segments, long journalBytes) {
    this.folder = folder;
    this.segments = segments;
    this.journalBytes = journalBytes;
  }
}
