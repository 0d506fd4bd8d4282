package dev.gpuprof.spark;

import java.io.IOException;
import org.apache.hadoop.fs.Path;

/** Makes the run's folder, and brings the driver's log there. */
final class DriverUpload implements Uploader.Source {
  private final Store store;
  private final Path out;
  private final DriverLog log;
  private String name;
  private volatile Path run;
  private Destination destination;
  private boolean last;

  DriverUpload(Store store, Path out, DriverLog log) {
    this.store = store;
    this.out = out;
    this.log = log;
  }

  /** Before the first round. The attempt is null if there is none. */
  void nameAfter(String application, String attempt) {
    name = (attempt == null ? application : application + "_" + attempt).replaceAll("[:/]", "-");
  }

  /** Null until it is made. */
  Path runFolder() {
    return run;
  }

  @Override
  public void prepare(boolean isLast) {
    last = isLast;
  }

  @Override
  public void upload() throws IOException {
    if (run == null) {
      run = store.claim(out, name);
      Log.info("this run goes to " + run);
    }
    if (destination == null) {
      destination = store.folder(run, "driver");
    }
    log.writeTo(destination, last);
  }

  @Override
  public void close() {
    store.close();
  }

  static String mergeCommand(Path run) {
    if ("file".equals(run.toUri().getScheme())) {
      return "gpuprof merge " + shellWord(run.toUri().getPath()) + " -o merged";
    }
    String fetch = "hadoop fs -get " + shellWord(run.toString()) + " .";
    return fetch + " && gpuprof merge " + shellWord(run.getName()) + " -o merged";
  }

  private static String shellWord(String text) {
    return text.matches("[\\w/:.@+=,%-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
