package programs;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * The local disk as {@code faulty:}. The file that {@code fs.faulty.switch} names says what befalls
 * a rename: it "fails", it "hangs", it "dawdles", or it "lies" that it has failed, once for each
 * file.
 */
public final class FaultyStore extends RawLocalFileSystem {
  private final Set<Path> liedAbout = ConcurrentHashMap.newKeySet();

  @Override
  public URI getUri() {
    return URI.create("faulty:///");
  }

  @Override
  public String getScheme() {
    return "faulty";
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    String fault = Files.readString(java.nio.file.Path.of(getConf().get("fs.faulty.switch")));
    if (fault.equals("fails")) {
      throw new IOException("the store is down");
    } else if (fault.equals("hangs")) {
      Tasks.sleep(600_000);
    } else if (fault.equals("dawdles")) {
      Tasks.sleep(500);
    }
    boolean renamed = super.rename(from, to);
    if (fault.equals("lies") && liedAbout.add(to)) {
      throw new IOException("the answer was lost");
    }
    return renamed;
  }
}
