package dev.gpuprof.agent;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** A folder in which to make a cache that no other user can put code into. */
final class CachePlace {
  static final String VARIABLE = "GPUPROF_CACHE_DIR";
  static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");

  private static final int TYPE = 0170000;
  private static final int FOLDER = 0040000;
  private static final int STICKY = 01000;
  private static final int ANY_BY_OTHERS = 0077;
  private static final int WRITE_BY_OTHERS = 0022;

  enum Kind {
    /** The user's own folder for caches, which is made if need be. */
    PERSONAL,
    /** It exists, and other users may make their caches in it too. */
    SHARED,
    /** The user named it, and so vouches for the folders above the cache. */
    CHOSEN
  }

  private final String parent;
  private final Kind kind;
  private final int uid;

  CachePlace(String parent, Kind kind, int uid) {
    this.parent = parent;
    this.kind = kind;
    this.uid = uid;
  }

  /** In the order to try them. */
  static List<CachePlace> forThisUser() {
    int uid = currentUid();
    String chosen = System.getenv(VARIABLE);
    if (chosen != null && !chosen.isEmpty()) {
      return List.of(new CachePlace(chosen, Kind.CHOSEN, uid));
    }
    // For a user without an account entry, as in many containers, the home is "?".
    String home = System.getProperty("user.home");
    String[] personal = {
      System.getenv("XDG_CACHE_HOME"), new File(home).isDirectory() ? home + "/.cache" : null
    };
    String[] shared = {
      new File(System.getProperty("java.io.tmpdir")).getAbsolutePath(),
      System.getenv("XDG_RUNTIME_DIR"),
      "/var/tmp",
      "/dev/shm",
      System.getProperty("user.dir")
    };
    List<CachePlace> places = new ArrayList<>();
    add(places, personal, Kind.PERSONAL, uid);
    add(places, shared, Kind.SHARED, uid);
    return places;
  }

  private static void add(List<CachePlace> places, String[] parents, Kind kind, int uid) {
    List<String> all = Arrays.asList(parents);
    for (int i = 0; i < parents.length; i++) {
      if (parents[i] != null && parents[i].startsWith("/") && all.indexOf(parents[i]) == i) {
        places.add(new CachePlace(parents[i], kind, uid));
      }
    }
  }

  /** Returns the cache's real path. It is made if it is not there. */
  Path claim() throws IOException {
    Path folder = enter(Path.of(parent).toAbsolutePath());
    String name = kind == Kind.PERSONAL ? "gpuprof" : "gpuprof-cache-" + uid;
    Path cache = folder.resolve(name);
    makeFolder(cache);
    if (isPrivate(cache)) {
      return cache;
    }
    if (kind == Kind.PERSONAL) {
      throw new IOException("its gpuprof folder is not private to this user");
    }
    // Anyone can take the usual name first, but not one that is chosen at random.
    String[] entries = folder.toFile().list();
    for (String entry : entries == null ? new String[0] : entries) {
      if (entry.startsWith(name + "-") && isPrivate(folder.resolve(entry))) {
        return folder.resolve(entry);
      }
    }
    return Files.createTempDirectory(folder, name + "-");
  }

  /** Returns the real path. Nothing is made in a folder that has not passed the check. */
  private Path enter(Path folder) throws IOException {
    if (kind != Kind.SHARED && folder.getParent() != null && !folder.toFile().exists()) {
      makeFolder(enter(folder.getParent()).resolve(folder.getFileName()));
    }
    Path real = folder.toRealPath();
    if (kind != Kind.CHOSEN) {
      requireSafeFromRenaming(real);
    }
    return real;
  }

  /** Whoever can rename a folder above the cache can swap it after we have looked. */
  private void requireSafeFromRenaming(Path real) throws IOException {
    // In a user namespace, root's files appear under another number.
    int system = attribute(real.getRoot(), "unix:uid");
    for (Path folder = real; folder != null; folder = folder.getParent()) {
      int owner = attribute(folder, "unix:uid");
      int mode = attribute(folder, "unix:mode");
      boolean open = (mode & WRITE_BY_OTHERS) != 0 && (mode & STICKY) == 0;
      if (open || (owner != uid && owner != 0 && owner != system)) {
        throw new IOException("another user can change " + (folder == real ? "it" : folder));
      }
    }
  }

  private boolean isPrivate(Path cache) {
    try {
      return attribute(cache, "unix:uid") == uid
          && (attribute(cache, "unix:mode") & (TYPE | ANY_BY_OTHERS)) == FOLDER;
    } catch (IOException e) {
      return false;
    }
  }

  private static void makeFolder(Path folder) throws IOException {
    if (!folder.toFile().exists()) {
      try {
        FileAttribute<?> permissions = PosixFilePermissions.asFileAttribute(OWNER_ONLY);
        Files.createDirectory(folder, permissions);
      } catch (FileAlreadyExistsException e) {
        // Another JVM was faster, or it is a dangling link. The checks that follow decide.
      }
    }
  }

  private static int attribute(Path path, String name) throws IOException {
    return (Integer) Files.getAttribute(path, name, LinkOption.NOFOLLOW_LINKS);
  }

  /** Returns -1, which owns no folder, if the system does not tell. */
  private static int currentUid() {
    try {
      return (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    } catch (IOException e) {
      return -1;
    }
  }

  @Override
  public String toString() {
    return parent;
  }
}
