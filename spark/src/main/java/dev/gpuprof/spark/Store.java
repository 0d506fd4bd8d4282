package dev.gpuprof.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.IOUtils;

/** A Hadoop file system. Any call may hang, so only an {@link Uploader}'s thread makes them. */
final class Store {
  private static final FsPermission OWN_FOLDER = new FsPermission((short) 0700);
  private static final FsPermission OWN_FILE = new FsPermission((short) 0600);
  private static final int BUFFER_BYTES = 64 << 10;

  private final Configuration configuration;

  /** Not the shared instance, which the application may close. */
  private FileSystem files;

  Store(Configuration configuration) {
    this.configuration = new Configuration(configuration);
  }

  /** Makes a folder that did not exist, and returns its qualified path. */
  Path claim(Path parent, String name) throws IOException {
    FileSystem system = open(parent);
    Path folder = system.makeQualified(new Path(parent, name));
    for (int number = 2; system.exists(folder); number++) {
      folder = new Path(folder.getParent(), name + "-" + number);
    }
    // Other users' runs may go there too, so the parent gets the usual permissions.
    if (!system.exists(parent)) {
      system.mkdirs(parent);
    }
    makeFolder(system, folder);
    return folder;
  }

  /** Makes each of the folders, one inside the other. */
  Destination folder(Path run, String... names) throws IOException {
    FileSystem system = open(run);
    Path folder = run;
    for (String name : names) {
      folder = new Path(folder, name);
      makeFolder(system, folder);
    }
    Path innermost = folder;
    return (name, content, length) -> put(system, new Path(innermost, name), content, length);
  }

  void close() {
    IOUtils.closeStream(files);
  }

  private FileSystem open(Path path) throws IOException {
    if (files == null) {
      files = FileSystem.newInstance(path.toUri(), configuration);
    }
    // The local one would write a .crc file beside each of ours.
    return files instanceof LocalFileSystem ? ((LocalFileSystem) files).getRaw() : files;
  }

  private static void makeFolder(FileSystem system, Path folder) throws IOException {
    if (!system.mkdirs(folder, OWN_FOLDER)) {
      throw new IOException("can't make the folder " + folder);
    }
  }

  private static void put(FileSystem system, Path file, InputStream content, long length)
      throws IOException {
    Path partial = file.suffix(".partial");
    short replicas = system.getDefaultReplication(partial);
    long blockBytes = system.getDefaultBlockSize(partial);
    try (OutputStream out =
        system.create(partial, OWN_FILE, true, BUFFER_BYTES, replicas, blockBytes, null)) {
      IOUtils.copyBytes(content, out, length, false);
    }
    // Stores differ in what a rename onto a file does.
    if (system.exists(file)) {
      system.delete(partial, false);
    } else if (!system.rename(partial, file)) {
      throw new IOException("can't rename " + partial);
    }
  }
}
