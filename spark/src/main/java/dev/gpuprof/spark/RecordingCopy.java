package dev.gpuprof.spark;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/**
 * A copy that follows a growing recording. The journal's new bytes go last and commit the rest, so
 * the copy opens wherever it is cut off.
 */
final class RecordingCopy {
  private static final String JOURNAL = "journal";

  private final Destination destination;
  private final Set<String> codeFiles = new HashSet<>();
  private int segments;
  private int journalParts;
  private long journalBytes;

  /** A part that failed may have arrived all the same, so it keeps its end. */
  private long partEnd;

  RecordingCopy(Destination destination) {
    this.destination = destination;
  }

  /** After a failure, the next call goes on from there. */
  void advanceTo(Checkpoint checkpoint) throws IOException {
    Path folder = checkpoint.folder;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        String name = file.getFileName().toString();
        if (name.matches("code-\\d+") && !codeFiles.contains(name)) {
          putWhole(file);
          codeFiles.add(name);
        }
      }
    }
    while (segments < checkpoint.segments) {
      putWhole(folder.resolve(Destination.numbered("segment", segments + 1)));
      segments++;
    }
    while (journalBytes < checkpoint.journalBytes) {
      if (partEnd == journalBytes) {
        partEnd = checkpoint.journalBytes;
      }
      String name = journalParts == 0 ? JOURNAL : Destination.numbered(JOURNAL, journalParts + 1);
      put(name, folder.resolve(JOURNAL), journalBytes, partEnd);
      journalParts++;
      journalBytes = partEnd;
    }
  }

  private void putWhole(Path file) throws IOException {
    put(file.getFileName().toString(), file, 0, Files.size(file));
  }

  private void put(String name, Path file, long start, long end) throws IOException {
    try (SeekableByteChannel channel = Files.newByteChannel(file);
        InputStream content = Channels.newInputStream(channel.position(start))) {
      destination.put(name, content, end - start);
    }
  }
}
