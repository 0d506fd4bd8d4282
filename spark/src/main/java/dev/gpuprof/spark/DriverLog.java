package dev.gpuprof.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;

/**
 * The files that tell {@code gpuprof merge} which executors, stages and tasks there were. Their
 * specification is in {@code native/format/src/job.rs}. Any thread may add; one writes.
 */
final class DriverLog {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final BlockingQueue<byte[]> queue;
  private final AtomicLong dropped = new AtomicLong();
  private byte[] opening;
  private int files;

  /** A file that failed may have arrived all the same, so it keeps its content. */
  private byte[] unconfirmed;

  private boolean ended;

  DriverLog(int capacity) {
    queue = new LinkedBlockingQueue<>(capacity);
  }

  static ObjectNode fields() {
    return JSON.createObjectNode();
  }

  /** This line comes first, though others may have been added before. */
  void open(String id, String name, String spark) {
    ObjectNode application = fields().put("format", 1).put("id", id).put("name", name);
    opening = line("application", application.put("spark", spark));
  }

  /** Returns true when the queue has just become half full. */
  boolean add(String kind, ObjectNode fields) {
    if (!queue.offer(line(kind, fields))) {
      dropped.incrementAndGet();
      return false;
    }
    return queue.size() == (queue.size() + queue.remainingCapacity()) / 2;
  }

  void writeTo(Destination destination, boolean last) throws IOException {
    confirm(destination);
    if (ended) {
      return;
    }
    List<byte[]> lines = new ArrayList<>();
    if (files == 0) {
      lines.add(opening);
    }
    queue.drainTo(lines);
    if (last) {
      lines.add(line("end", fields().put("dropped", dropped.get())));
      ended = true;
    }
    if (!lines.isEmpty()) {
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      lines.forEach(content::writeBytes);
      unconfirmed = content.toByteArray();
      confirm(destination);
    }
  }

  private void confirm(Destination destination) throws IOException {
    if (unconfirmed != null) {
      String name = Destination.numbered("log", files + 1);
      destination.put(name, new ByteArrayInputStream(unconfirmed), unconfirmed.length);
      unconfirmed = null;
      files++;
    }
  }

  private static byte[] line(String kind, ObjectNode fields) {
    try {
      // By way of a string, which turns half a surrogate pair into "?". Readers refuse its escape.
      String json = JSON.writeValueAsString(fields().set(kind, fields));
      CRC32 checksum = new CRC32();
      checksum.update(json.getBytes(StandardCharsets.UTF_8));
      return String.format("%08x %s\n", checksum.getValue(), json).getBytes(StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
